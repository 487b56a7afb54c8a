/* Which words, pairs and character n-grams get a row in the table. */
#pragma once

#include "method/linear/reading.h"
#include "text/corpus.h"

/* The table's rows are the unknown row, the words, the pairs and the n-grams, in that order. Each
 * kind is sorted from the commonest: by the texts that hold it or, for an n-gram, by the words. */
typedef struct {
    tg_weight_table table; /* with its index and idf, and no weights yet */
    size_t pair_start;     /* the row of the first pair */
    size_t gram_start;     /* the row of the first n-gram */
    tg_corpus corpus;      /* every word, chosen or not */
    int32_t *word_ids;     /* in the corpus, of the words in rows 1 and on */
    size_t *most_terms;    /* [texts]: no fewer than its distinct terms */
} tg_census;

TG_MUST_USE tg_status tg_census_take(const tg_text *texts, size_t count, size_t classes,
                                     tg_reading reading, size_t max_rows, int threads,
                                     tg_census *out, tg_error *error);
void tg_census_free(tg_census *census);

static inline tg_text tg_census_word(const tg_census *census, size_t row) {
    return tg_vocabulary_string(&census->corpus.vocabulary, (size_t)census->word_ids[row - 1]);
}
