/* Texts as lists of word ids. Words outside the vocabulary are left out of the lists. */
#pragma once

#include "base/lists.h"
#include "text/vocabulary.h"
#include "text/words.h"

typedef struct {
    tg_vocabulary vocabulary; /* commonest first; ties in order of first appearance */
    tg_lists documents;
    size_t *occurrences; /* [words] */
} tg_corpus;

typedef struct {
    size_t min_count; /* occurrences; 0 chooses from 1 to 5 by the size of the corpus */
    size_t max_words; /* 0 sets no limit */
} tg_word_limits;

TG_MUST_USE tg_status tg_corpus_build(const tg_text *texts, size_t count, tg_word_limits limits,
                                      int threads, tg_corpus *out, tg_error *error);
void tg_corpus_free(tg_corpus *corpus);

/* How many of the corpus's words, from the first, keep to narrower limits. */
size_t tg_words_within(const tg_corpus *corpus, tg_word_limits limits);
/* The documents with only the ids below `limit`. */
TG_MUST_USE tg_status tg_lists_below(const tg_lists *documents, size_t limit, int threads,
                                     tg_lists *out, tg_error *error);

/* Reads texts under a fixed vocabulary. known[count], which may be NULL, receives the share of
 * each text's words, punctuation aside, that the vocabulary holds: 0 if it has none. */
TG_MUST_USE tg_status tg_encode_words(const tg_vocabulary *vocabulary, const tg_text *texts,
                                      size_t count, int threads, tg_lists *out, float *known,
                                      tg_error *error);

/* Counts the words of one text, for its known share. Starts zeroed. */
typedef struct {
    size_t known, total;
} tg_coverage;

static inline void tg_coverage_add(tg_coverage *coverage, bool is_word, bool known) {
    coverage->total += is_word;
    coverage->known += is_word & known;
}

static inline float tg_known_share(tg_coverage coverage) {
    return coverage.known ? (float)coverage.known / (float)coverage.total : 0;
}
