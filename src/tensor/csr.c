#include "tensor/csr.h"

#include "base/memory.h"

tg_status tg_csr_new(size_t rows, size_t cols, size_t entries, tg_csr *out, tg_error *error) {
    tg_csr matrix = {rows, cols, tg_allocate(rows + 2, sizeof(size_t)),
                     tg_allocate(entries, sizeof(int32_t)), tg_allocate(entries, sizeof(float))};
    if (!matrix.start || !matrix.column || !matrix.value) {
        tg_csr_free(&matrix);
        return tg_out_of_memory(error);
    }
    *out = matrix;
    return TG_OK;
}

tg_status tg_csr_transpose(const tg_csr *matrix, tg_csr *out, tg_error *error) {
    TG_CHECK(tg_csr_new(matrix->cols, matrix->rows, tg_csr_entries(matrix), out, error));
    /* Counts go two places ahead, so that start[c + 1] is row c's cursor and ends as its end. */
    for (size_t e = matrix->start[0]; e < matrix->start[matrix->rows]; e++)
        out->start[matrix->column[e] + 2]++;
    for (size_t c = 0; c < matrix->cols; c++)
        out->start[c + 2] += out->start[c + 1];
    for (size_t r = 0; r < matrix->rows; r++)
        for (size_t e = matrix->start[r]; e < matrix->start[r + 1]; e++) {
            size_t at = out->start[matrix->column[e] + 1]++;
            out->column[at] = (int32_t)r;
            out->value[at] = matrix->value[e];
        }
    return TG_OK;
}

void tg_csr_free(tg_csr *matrix) {
    free(matrix->start);
    free(matrix->column);
    free(matrix->value);
    *matrix = (tg_csr){0};
}
