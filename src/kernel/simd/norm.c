/* Layer norm, fused with the residual and dropout before it, and sums down columns. Those sums go
 * through one partial row per block of rows, so their order is the same at any thread count. */
#include <omp.h>

#include "kernel/simd/vector.h"

enum { BLOCK_ROWS = 32 };

static void add_partials(float *sums, const float *partials, size_t blocks, size_t stride,
                         size_t cols) {
    for (size_t c = 0; c < cols; c += LANES) {
        vec sum = v_load(sums, TG_F32, c, cols - c);
        for (size_t block = 0; block < blocks; block++)
            sum += v_get(partials, block * stride + c);
        v_store(sums, TG_F32, c, cols - c, sum);
    }
}

static void sum_block(float *partial, tg_matrix x) {
    memset(partial, 0, TG_ROUND_UP(x.cols, LANES) * sizeof *partial);
    for (size_t at = 0; at < tg_matrix_count(x); at += x.cols)
        for (size_t c = 0; c < x.cols; c += LANES)
            v_put(partial, c, v_get(partial, c) + v_read(x, at + c, x.cols - c));
}

static void add_column_sums(tg_device *device, float *sums, tg_matrix x) {
    size_t blocks = TG_CEIL_DIV(x.rows, BLOCK_ROWS), stride = TG_ROUND_UP(x.cols, LANES);
    float *partials = tg_cpu_scratch(device, blocks * stride * sizeof *partials);
    if (!partials)
        return;
#pragma omp parallel for num_threads(tg_cpu_threads(device, tg_matrix_count(x)))
    for (size_t block = 0; block < blocks; block++) {
        size_t first = block * BLOCK_ROWS;
        sum_block(partials + block * stride,
                  tg_matrix_rows(x, first, TG_MIN(BLOCK_ROWS, x.rows - first)));
    }
    add_partials(sums, partials, blocks, stride, x.cols);
}

/* ABREAST rows from `first`; past the end of x, its last row is done again. `rows` is room for
 * them. */
INLINE void norm_rows(tg_matrix out, tg_matrix x, tg_matrix residual, tg_norm norm, size_t first,
                      vec *rows) {
    size_t cols = x.cols, row[ABREAST];
    vec sum[ABREAST] = {0}, squares[ABREAST] = {0};
    FOR_ABREAST (k)
        row[k] = TG_MIN(first + k, x.rows - 1);
    for (size_t c = 0, i = 0; c < cols; c += LANES)
        FOR_ABREAST (k) {
            size_t at = row[k] * cols + c;
            vec value = v_drop(v_read(x, at, cols - c), norm.dropout, at);
            sum[k] += rows[i++] = residual.data ? value + v_read(residual, at, cols - c) : value;
        }
    float mean[ABREAST], inverse_spread[ABREAST];
    FOR_ABREAST (k)
        mean[k] = norm.uncentred ? 0 : v_sum(sum[k]) / (float)cols;
    for (size_t c = 0, i = 0; c < cols; c += LANES)
        FOR_ABREAST (k) {
            vec centred = v_first(rows[i++] - mean[k], cols - c, 0);
            squares[k] = v_fma(centred, centred, squares[k]);
        }
    FOR_ABREAST (k)
        inverse_spread[k] = 1 / sqrtf(v_sum(squares[k]) / (float)cols + norm.epsilon);
    for (size_t c = 0, i = 0; c < cols; c += LANES) {
        vec gain = v_load(norm.gain, TG_F32, c, cols - c);
        vec bias = norm.bias ? v_load(norm.bias, TG_F32, c, cols - c) : v_all(0);
        FOR_ABREAST (k) {
            vec normalised = (rows[i++] - mean[k]) * inverse_spread[k];
            if (norm.normalised.data)
                v_write(norm.normalised, row[k] * cols + c, cols - c, normalised);
            v_write(out, row[k] * cols + c, cols - c, v_fma(normalised, gain, bias));
        }
    }
    for (size_t k = 0; norm.normalised.data && k < ABREAST; k++)
        norm.inverse_spread[row[k]] = inverse_spread[k];
}

static void layer_norm(tg_device *device, tg_matrix out, tg_matrix x, tg_matrix residual,
                       const tg_norm *norm) {
    /* Threads' rows lie pages apart, or prefetch steals the lines. */
    size_t stride = TG_ROUND_UP(x.cols, 1024) * ABREAST / LANES;
    vec *scratch = tg_cpu_scratch(device, (size_t)device->threads * stride * sizeof *scratch);
    if (!scratch)
        return;
    /* An encoder's prediction gets loops free of the choices. */
    bool plain = !norm->dropout.threshold && !norm->normalised.data && norm->bias &&
                 residual.data && residual.type == x.type && out.type == x.type &&
                 x.cols % LANES == 0 && !norm->uncentred;
#pragma omp parallel for num_threads(tg_cpu_threads(device, 4 * tg_matrix_count(x)))
    for (size_t r = 0; r < x.rows; r += ABREAST) {
        vec *rows = scratch + (size_t)omp_get_thread_num() * stride;
        tg_matrix in = {x.data, x.rows, x.cols / LANES * LANES, x.type};
        if (plain)
            WITH_CONSTANT_TYPE(in, norm_rows(v_typed(out, in.type), in, v_typed(residual, in.type),
                                             (tg_norm){norm->gain, norm->bias, norm->epsilon}, r,
                                             rows));
        else
            norm_rows(out, x, residual, *norm, r, rows);
    }
}

/* With n the normalised row and g = gain * dy:  d = (g - mean(g) - n mean(g n)) / spread. */
static void norm_row_backward(tg_matrix gradient, tg_matrix d_x, tg_norm norm, size_t r,
                              float *d_gain, float *d_bias) {
    size_t cols = gradient.cols, at = r * cols;
    vec sum = {0}, aligned = {0};
    for (size_t c = 0; c < cols; c += LANES) {
        vec dy = v_read(gradient, at + c, cols - c), n = v_read(norm.normalised, at + c, cols - c);
        vec g = dy * v_load(norm.gain, TG_F32, c, cols - c);
        sum += g;
        aligned = v_fma(g, n, aligned);
        v_put(d_gain, c, v_fma(dy, n, v_get(d_gain, c)));
        v_put(d_bias, c, dy + v_get(d_bias, c));
    }
    float mean = v_sum(sum) / (float)cols, mean_aligned = v_sum(aligned) / (float)cols;
    float inverse_spread = norm.inverse_spread[r];
    for (size_t c = 0; c < cols; c += LANES) {
        vec g = v_read(gradient, at + c, cols - c) * v_load(norm.gain, TG_F32, c, cols - c);
        vec n = v_read(norm.normalised, at + c, cols - c);
        vec d = (g - mean - n * mean_aligned) * inverse_spread;
        v_write(gradient, at + c, cols - c, d);
        v_write(d_x, at + c, cols - c, v_drop(d, norm.dropout, at + c));
    }
}

static void norm_backward(tg_device *device, tg_matrix gradient, tg_matrix d_x, float *d_gain,
                          float *d_bias, const tg_norm *norm) {
    size_t blocks = TG_CEIL_DIV(d_x.rows, BLOCK_ROWS), padded = TG_ROUND_UP(d_x.cols, LANES);
    float *partials = tg_cpu_scratch(device, blocks * 2 * padded * sizeof *partials);
    if (!partials)
        return;
#pragma omp parallel for num_threads(tg_cpu_threads(device, tg_matrix_count(d_x)))
    for (size_t block = 0; block < blocks; block++) {
        float *partial = partials + block * 2 * padded;
        memset(partial, 0, 2 * padded * sizeof *partial);
        for (size_t r = block * BLOCK_ROWS; r < TG_MIN((block + 1) * BLOCK_ROWS, d_x.rows); r++)
            norm_row_backward(gradient, d_x, *norm, r, partial, partial + padded);
    }
    add_partials(d_gain, partials, blocks, 2 * padded, d_x.cols);
    add_partials(d_bias, partials + padded, blocks, 2 * padded, d_x.cols);
}

void PER_ISA(tg_install_norm)(tg_kernels *kernels) {
    kernels->add_column_sums = add_column_sums;
    kernels->norm = layer_norm;
    kernels->norm_backward = norm_backward;
}
