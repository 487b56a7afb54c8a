/* Sparse times dense: graph steps, look-ups, pooling and mixing. */
#include "kernel/simd/vector.h"

enum { MOST_VECTORS = 8 };

/* `vectors` whole vectors of one output row, or one partial vector, summed in registers. */
INLINE void sum_strip(tg_matrix out, const tg_sparse *a, tg_matrix b, bool accumulate, size_t row,
                      size_t col, size_t vectors) {
    size_t at = (a->target ? (size_t)a->target[row] : row) * out.cols + col;
    size_t left = vectors > 1 ? LANES : out.cols - col;
    vec sums[MOST_VECTORS];
#pragma GCC unroll 8
    for (size_t v = 0; v < vectors; v++)
        sums[v] = accumulate ? v_read(out, at + v * LANES, left) : v_all(0);
    for (size_t e = a->start[row]; e < a->start[row + 1]; e++) {
        size_t from = (size_t)a->column[e] * b.cols;
        /* Running into the next row is far quicker than padding, and those lanes are not written.
         */
        bool whole = b.type != TG_I8 && from + col + vectors * LANES <= b.rows * b.cols;
#pragma GCC unroll 8
        for (size_t v = 0; v < vectors; v++)
            sums[v] = v_fma(v_all(a->value[e]),
                            whole ? v_load_whole(b.data, b.type, from + col + v * LANES)
                                  : v_read_padded(b, from, col + v * LANES),
                            sums[v]);
    }
#pragma GCC unroll 8
    for (size_t v = 0; v < vectors; v++)
        v_write(out, at + v * LANES, left, sums[v]);
}

INLINE void sum_row(tg_matrix out, const tg_sparse *a, tg_matrix b, bool accumulate, size_t row) {
    size_t col = 0;
    for (; col + (size_t)MOST_VECTORS * LANES <= out.cols; col += (size_t)MOST_VECTORS * LANES)
        sum_strip(out, a, b, accumulate, row, col, MOST_VECTORS);
    for (; col + (size_t)4 * LANES <= out.cols; col += (size_t)4 * LANES)
        sum_strip(out, a, b, accumulate, row, col, 4);
    for (; col < out.cols; col += LANES)
        sum_strip(out, a, b, accumulate, row, col, 1);
}

static void sparse_product(tg_device *device, tg_matrix out, tg_sparse a, tg_matrix b,
                           bool accumulate) {
    /* Rows differ greatly in length, so they are dealt out as threads come free. */
#pragma omp parallel for num_threads(tg_cpu_threads(device, (a.entries + a.rows) * out.cols)) \
    schedule(dynamic, TG_MIN(a.rows / 16 + 1, 64))
    for (size_t row = 0; row < a.rows; row++) {
        tg_matrix rows = b;
        if (rows.type == TG_I8)
            sum_row(out, &a, rows, accumulate, row);
        else
            WITH_CONSTANT_TYPE(rows, sum_row(out, &a, rows, accumulate, row));
    }
}

void PER_ISA(tg_install_sparse)(tg_kernels *kernels) {
    kernels->sparse_product = sparse_product;
}
