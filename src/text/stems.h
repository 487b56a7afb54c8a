/* Cleaned text: punctuation and stop words are dropped, and the other words cut to their Snowball
 * stems. Each distinct word is stemmed once in a call, however often it occurs. */
#pragma once

#include "text/corpus.h"

typedef struct {
    const char *language; /* as libstemmer names it, or "none" */
    bool punctuation;     /* is kept */
    tg_vocabulary stop_words, stems;
} tg_lexicon;

/* Fills the vocabularies of a lexicon whose first two fields are set. `limits` choose among whole
 * words, and the commonest of those gives the first stem. */
TG_MUST_USE tg_status tg_lexicon_learn(tg_lexicon *lexicon, const tg_text *texts, size_t count,
                                       tg_word_limits limits, bool stop_words, int threads,
                                       tg_error *error);
void tg_lexicon_free(tg_lexicon *lexicon);

/* Two divisions of one array of stem ids. Stems that the lexicon lacks are left out. */
typedef struct {
    tg_lists documents, sentences;
    size_t *first_sentence; /* [documents + 1] */
} tg_stemmed;

/* known[count], which may be NULL, receives the share of each text's stems that the lexicon holds:
 * 0 if it has none. */
TG_MUST_USE tg_status tg_read_stems(const tg_lexicon *lexicon, const tg_text *texts, size_t count,
                                    int threads, tg_stemmed *out, float *known, tg_error *error);
void tg_stemmed_free(tg_stemmed *stemmed);

/* A borrowed view of the sentences of `count` documents from `first`. */
static inline tg_lists tg_sentences_of(const tg_stemmed *stemmed, size_t first, size_t count) {
    const size_t *at = stemmed->first_sentence + first;
    return tg_lists_slice(&stemmed->sentences, at[0], at[count] - at[0]);
}
