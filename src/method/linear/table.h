/* The whole of a linear model: a hash index, and one row of 8-bit class weights for each word,
 * pair and character n-gram. Any bytes make a valid table, so opening one reads none of them. */
#pragma once

#include "method/linear/index.h"
#include "store/archive.h"

typedef struct {
    uint8_t idf;  /* in sixteenths */
    uint8_t step; /* what one unit of `weights` is worth, on a logarithmic scale */
    int8_t weights[];
} tg_weight_row;

/* How a text's terms are valued; part of the model. */
typedef struct {
    float pairs, grams; /* 1 if the table has them, else 0 */
    float lead;         /* extra weight of the text's first word, which fades over the next ones */
} tg_reading;

typedef struct {
    size_t classes, row_count;
    tg_index index;
    uint8_t *rows; /* [row_count] of tg_weight_row, then padding for a whole vector to be read */
    float *bias;   /* [classes] */
    tg_reading reading;
} tg_weight_table;

static inline size_t tg_row_bytes(const tg_weight_table *table) {
    return sizeof(tg_weight_row) + table->classes;
}

static inline tg_weight_row *tg_row_at(const tg_weight_table *table, size_t row) {
    return (tg_weight_row *)(table->rows + row * tg_row_bytes(table));
}

/* An empty table on the heap. */
TG_MUST_USE tg_status tg_weight_table_new(size_t row_count, size_t classes, tg_weight_table *out,
                                          tg_error *error);
void tg_weight_table_free(tg_weight_table *table);
void tg_weight_table_set_idf(tg_weight_table *table, size_t row, float idf);
/* Rounds weights[classes] into a row. */
void tg_weight_table_set_weights(tg_weight_table *table, size_t row, const float *weights);

TG_MUST_USE tg_status tg_weight_table_store(const tg_weight_table *table, tg_archive *archive,
                                            tg_error *error);
/* Borrows the archive's arrays: the result is neither changed nor freed. */
TG_MUST_USE tg_status tg_weight_table_open(const tg_archive *archive, size_t classes,
                                           tg_weight_table *out, tg_error *error);

/* The row of each feature, or 0, and starts to fetch it. Have the index expect the hashes. */
void tg_weight_table_find(const tg_weight_table *table, const uint64_t *hashes, size_t count,
                          uint32_t *rows);

/* Adds values[i] x the weights of rows[i] to scores[classes]. */
void tg_weight_table_add_rows(const tg_weight_table *table, const uint32_t *rows,
                              const float *values, size_t count, float *scores);
