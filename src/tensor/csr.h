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

static inline size_t tg_csr_row_size(const tg_csr *matrix, size_t row) {
    return matrix->start[row + 1] - matrix->start[row];
}

static inline double tg_csr_row_sum(const tg_csr *matrix, size_t row) {
    double sum = 0;
    for (size_t e = matrix->start[row]; e < matrix->start[row + 1]; e++)
        sum += matrix->value[e];
    return sum;
}

/* A borrowed view of the rows [first, last). */
static inline tg_csr tg_csr_slice(const tg_csr *matrix, size_t first, size_t last) {
    return (tg_csr){last - first, matrix->cols, matrix->start + first, matrix->column,
                    matrix->value};
}

/* The first row of a run, when `runs` of them share the entries evenly; `rows` after the last. */
size_t tg_csr_split(const tg_csr *matrix, size_t run, size_t runs);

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
/* The same on several threads. With sizes[rows], only that many entries of each row are taken. */
TG_MUST_USE tg_status tg_csr_transpose_rows(const tg_csr *matrix, const size_t *sizes, int threads,
                                            tg_csr *out, tg_error *error);
void tg_csr_free(tg_csr *matrix);
