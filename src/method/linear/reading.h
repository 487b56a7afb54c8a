/* Texts as a table sees them: rows, and the value of each. Training and prediction share it. */
#pragma once

#include "method/linear/table.h"
#include "method/linear/terms.h"

typedef struct {
    tg_bag bag;
    size_t count;   /* of the bag's words, and then its pairs */
    uint32_t *rows; /* [count] */
    float *values;  /* [count]: words and pairs each make a vector of length 1 */
    size_t row_capacity, value_capacity;
    int thread; /* which of the reading's own threads holds it, from 0 */
} tg_text_vector;

typedef void tg_vector_visitor(void *context, size_t index, const tg_text_vector *vector);

/* Calls `visit` with each text's vector, from many threads. */
TG_MUST_USE tg_status tg_weight_table_read(const tg_weight_table *table, const tg_text *texts,
                                           size_t count, int threads, tg_vector_visitor *visit,
                                           void *context, tg_error *error);

/* The value of each n-gram in a word of value 1 that has `count` of them. A usual word's n-grams
 * make a vector of length 1, and those of a longer word a slightly longer one. */
float tg_gram_value(size_t count);
