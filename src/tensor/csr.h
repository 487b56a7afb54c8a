/* Sparse matrices in compressed rows, in host memory. */
#pragma once

#include "base/error.h"

typedef struct {
    size_t rows, cols;
    size_t *start;   /* [rows + 1]: row r is entries start[r] .. start[r + 1] */
    int32_t *column; /* [entries] */
    float *value;    /* [entries] */
} tg_csr;

static inline size_t tg_csr_entries(const tg_csr *matrix) {
    return matrix->start[matrix->rows] - matrix->start[0];
}

/* Rows are filled in order: begin one, then append its entries. */
static inline void tg_csr_begin_row(tg_csr *matrix, size_t row) {
    matrix->start[row + 1] = matrix->start[row];
}

static inline void tg_csr_append(tg_csr *matrix, size_t row, size_t column, float value) {
    size_t at = matrix->start[row + 1]++;
    matrix->column[at] = (int32_t)column;
    matrix->value[at] = value;
}

/* Zeroed storage for `entries` entries. */
TG_MUST_USE tg_status tg_csr_new(size_t rows, size_t cols, size_t entries, tg_csr *out,
                                 tg_error *error);
/* Each row of the result has ascending columns. */
TG_MUST_USE tg_status tg_csr_transpose(const tg_csr *matrix, tg_csr *out, tg_error *error);
void tg_csr_free(tg_csr *matrix);
