/* The whole of a linear model: a hash index, and one row of 8-bit class weights for each word,
 * pair and character n-gram. Any bytes make a valid table, so opening one reads none of them. */
#pragma once

#include "method/linear/terms.h"
#include "store/archive.h"

enum { TG_BUCKET_SLOTS = 8 };

/* One cache line of the index, filled from the front; a full one spills into the next. An empty
 * slot has row 0, which holds no feature: it stands for every unknown one. */
typedef struct {
    uint32_t tags[TG_BUCKET_SLOTS]; /* a hash's low half; its high half chooses the bucket */
    uint32_t rows[TG_BUCKET_SLOTS];
} tg_bucket;

typedef struct {
    uint8_t idf;  /* in sixteenths */
    uint8_t step; /* what one unit of `weights` is worth, on a logarithmic scale */
    int8_t weights[];
} tg_row;

/* How a text's terms are valued; part of the model. */
typedef struct {
    float pairs, grams; /* 1 if the table has them, else 0 */
    float lead;         /* extra weight of the text's first word, which fades over the next ones */
} tg_reading;

typedef struct {
    size_t classes, row_count, bucket_count;
    tg_bucket *buckets;
    uint8_t *rows; /* [row_count] of tg_row, then padding for a whole vector to be read */
    float *bias;   /* [classes] */
    tg_reading reading;
} tg_weight_table;

/* An empty table on the heap. */
TG_MUST_USE tg_status tg_weight_table_new(size_t row_count, size_t classes, tg_weight_table *out,
                                          tg_error *error);
void tg_weight_table_free(tg_weight_table *table);
/* Gives the rows from `first` to the features hashes[chosen[count]]. */
void tg_weight_table_insert(tg_weight_table *table, const uint64_t *hashes, const int32_t *chosen,
                            size_t count, size_t first);
void tg_weight_table_set_idf(tg_weight_table *table, size_t row, float idf);
/* Rounds weights[classes] into a row. */
void tg_weight_table_set_weights(tg_weight_table *table, size_t row, const float *weights);

TG_MUST_USE tg_status tg_weight_table_store(const tg_weight_table *table, tg_archive *archive,
                                            tg_error *error);
/* Borrows the archive's arrays: the result is neither changed nor freed. */
TG_MUST_USE tg_status tg_weight_table_open(const tg_archive *archive, size_t classes,
                                           tg_weight_table *out, tg_error *error);

/* The row of each feature, or 0. */
void tg_weight_table_find(const tg_weight_table *table, const uint64_t *hashes, size_t count,
                          uint32_t *rows);

/* A text as the table sees it. */
typedef struct {
    tg_bag bag;
    uint32_t *rows; /* [bag.count] */
    float *values;  /* [bag.count]: words and pairs each make a vector of length 1 */
    size_t row_capacity, value_capacity;
} tg_text_vector;

typedef void tg_vector_visitor(void *context, size_t index, const tg_text_vector *vector);

/* Calls `visit` with each text's vector, from many threads. */
TG_MUST_USE tg_status tg_weight_table_read(const tg_weight_table *table, const tg_text *texts,
                                           size_t count, int threads, tg_vector_visitor *visit,
                                           void *context, tg_error *error);

/* Adds values[i] x the weights of rows[i] to scores[classes]. */
void tg_weight_table_add_rows(const tg_weight_table *table, const uint32_t *rows,
                              const float *values, size_t count, float *scores);

/* The value of each n-gram in a word of value 1 that has `count` of them. A usual word's n-grams
 * make a vector of length 1, and those of a longer word a slightly longer one. */
float tg_gram_value(size_t count);
