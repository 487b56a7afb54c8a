/* Which words, pairs and character n-grams get a row in the table. */
#pragma once

#include "method/linear/table.h"
#include "text/vocabulary.h"

/* The table's rows are the unknown row, the words, the pairs and the n-grams, in that order, and
 * each kind is sorted from the commonest. */
typedef struct {
    tg_weight_table table; /* with its index and idf, and no weights yet */
    size_t pair_start;     /* the row of the first pair */
    size_t gram_start;     /* the row of the first n-gram */
    tg_vocabulary words;   /* word i has row i + 1 */
    size_t *term_counts;   /* [texts]: distinct terms */
} tg_census;

TG_MUST_USE tg_status tg_census_take(const tg_text *texts, size_t count, size_t classes,
                                     tg_reading reading, size_t max_rows, tg_census *out,
                                     tg_error *error);
void tg_census_free(tg_census *census);
