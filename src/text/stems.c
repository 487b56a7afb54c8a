#include "text/stems.h"

#include <libstemmer.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/span.h"
#include "text/stop_words.h"

/* What cleaning makes of a whole word. */
typedef struct {
    int32_t stem;    /* TG_UNKNOWN if the word is dropped or the lexicon lacks it */
    bool meaningful; /* neither dropped nor punctuation: it counts towards the known share */
    bool ends_sentence;
} fate;

/* With the language "none", the stemmer is NULL. */
static tg_status open_stemmer(const char *language, struct sb_stemmer **out, tg_error *error) {
    *out = NULL;
    if (tg_is(language, "none") || (*out = sb_stemmer_new(language, NULL)))
        return TG_OK;
    char names[384] = "";
    for (const char **name = sb_stemmer_list(); *name; name++) {
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, " %s", *name);
    }
    return tg_fail(error, TG_ERROR_ARGUMENT,
                   "there is no stemmer for the language '%.40s'; choose from: none%s", language,
                   names);
}

/* The stem lasts until the next call. It is of size 0 if the word is dropped. */
static tg_status clean(const tg_lexicon *lexicon, struct sb_stemmer *stemmer, tg_text word,
                       tg_text *stem, tg_error *error) {
    bool dropped = tg_is_punctuation(word)
                       ? !lexicon->punctuation
                       : tg_vocabulary_find(&lexicon->stop_words, word) != TG_UNKNOWN;
    *stem = dropped ? (tg_text){0} : word;
    if (dropped || !stemmer)
        return TG_OK;
    const sb_symbol *cut = sb_stemmer_stem(stemmer, (const sb_symbol *)word.data, (int)word.size);
    if (!cut)
        return tg_out_of_memory(error);
    *stem = (tg_text){(const char *)cut, (size_t)sb_stemmer_length(stemmer)};
    return TG_OK;
}

tg_status tg_lexicon_learn(tg_lexicon *lexicon, const tg_text *texts, size_t count,
                           tg_word_limits limits, bool stop_words, int threads, tg_error *error) {
    struct sb_stemmer *stemmer;
    TG_CHECK(open_stemmer(lexicon->language, &stemmer, error));
    tg_status status;
    tg_corpus corpus = {0};
    TG_TRY(tg_corpus_build(texts, count, limits, threads, &corpus, error));
    if (stop_words)
        TG_TRY(tg_stop_words(lexicon->language, &corpus.vocabulary, &lexicon->stop_words, error));
    for (size_t w = 0; w < corpus.vocabulary.count; w++) {
        tg_text stem;
        int32_t id;
        TG_TRY(clean(lexicon, stemmer, tg_vocabulary_string(&corpus.vocabulary, w), &stem, error));
        if (stem.size)
            TG_TRY(tg_vocabulary_add(&lexicon->stems, stem, &id, error));
    }
done:
    tg_corpus_free(&corpus);
    sb_stemmer_delete(stemmer);
    return status;
}

void tg_lexicon_free(tg_lexicon *lexicon) {
    tg_vocabulary_free(&lexicon->stop_words);
    tg_vocabulary_free(&lexicon->stems);
}

/* NFKC has already turned the full-width marks into ASCII ones. */
static bool ends_sentence(tg_text word) {
    static const char *const marks[] = {".", "!", "?", "。", "।", "؟"};
    for (size_t i = 0; i < TG_COUNT(marks); i++)
        if (tg_same_text(word, tg_span(marks[i])))
            return true;
    return false;
}

static tg_status find_fates(const tg_lexicon *lexicon, const tg_vocabulary *words, fate *fates,
                            tg_error *error) {
    struct sb_stemmer *stemmer;
    TG_CHECK(open_stemmer(lexicon->language, &stemmer, error));
    tg_status status = TG_OK;
    for (size_t w = 0; w < words->count; w++) {
        tg_text word = tg_vocabulary_string(words, w), stem;
        TG_TRY(clean(lexicon, stemmer, word, &stem, error));
        fates[w] = (fate){stem.size ? tg_vocabulary_find(&lexicon->stems, stem) : TG_UNKNOWN,
                          stem.size && !tg_is_punctuation(word), ends_sentence(word)};
    }
done:
    sb_stemmer_delete(stemmer);
    return status;
}

/* Appends document `d`, and gives its known share. */
static float add_document(const tg_corpus *corpus, const fate *fates, size_t d, tg_stemmed *out) {
    const int32_t *words = tg_list(&corpus->documents, d);
    size_t size = tg_list_size(&corpus->documents, d), end = out->documents.start[d];
    tg_lists *sentences = &out->sentences;
    tg_coverage coverage = {0};
    for (size_t at = 0; at < size; at++) {
        fate f = fates[words[at]];
        tg_coverage_add(&coverage, f.meaningful, f.stem != TG_UNKNOWN);
        if (f.stem != TG_UNKNOWN)
            sentences->ids[end++] = f.stem;
        if ((f.ends_sentence || at + 1 == size) && end > sentences->start[sentences->count])
            sentences->start[++sentences->count] = end;
    }
    out->documents.start[d + 1] = end;
    out->first_sentence[d + 1] = sentences->count;
    return tg_known_share(coverage);
}

tg_status tg_read_stems(const tg_lexicon *lexicon, const tg_text *texts, size_t count, int threads,
                        tg_stemmed *out, float *known, tg_error *error) {
    tg_status status;
    tg_corpus corpus = {0};
    tg_stemmed stemmed = {{count}};
    fate *fates = NULL;
    TG_TRY(tg_corpus_build(texts, count, (tg_word_limits){1, 0}, threads, &corpus, error));
    TG_TRY(TG_NEW(fates, corpus.vocabulary.count, error));
    TG_TRY(find_fates(lexicon, &corpus.vocabulary, fates, error));

    size_t words = corpus.documents.start[count], most_sentences = count;
    for (size_t at = 0; at < words; at++)
        most_sentences += fates[corpus.documents.ids[at]].ends_sentence;
    TG_TRY(TG_NEW(stemmed.documents.start, count + 1, error));
    TG_TRY(TG_NEW(stemmed.documents.ids, words, error));
    TG_TRY(TG_NEW(stemmed.sentences.start, most_sentences + 1, error));
    TG_TRY(TG_NEW(stemmed.first_sentence, count + 1, error));
    stemmed.sentences.ids = stemmed.documents.ids;
    for (size_t d = 0; d < count; d++) {
        float share = add_document(&corpus, fates, d, &stemmed);
        if (known)
            known[d] = share;
    }
    *out = stemmed;
done:
    if (status != TG_OK)
        tg_stemmed_free(&stemmed);
    tg_corpus_free(&corpus);
    free(fates);
    return status;
}

void tg_stemmed_free(tg_stemmed *stemmed) {
    tg_lists_free(&stemmed->documents);
    free(stemmed->sentences.start);
    free(stemmed->first_sentence);
    *stemmed = (tg_stemmed){0};
}
