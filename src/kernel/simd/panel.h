/* Products of attention-sized matrices, which are too small and too varied for oneDNN. Operands are
 * first packed into zero-padded panels of 32-bit cells, each holding PACK values that are adjacent
 * along the summed dimension. */
#pragma once

#include "kernel/simd/vector.h"

enum { TILE_COLS = 2 * LANES };
#define CELL_TYPE (PACK == 2 ? TG_BF16 : TG_F32)

/* Part of a matrix, with an optional row of offsets added to each of its rows. */
typedef struct {
    void *data;
    tg_dtype type;
    size_t rows, cols, stride;
    const float *offset;
} view;

/* Cell (i, k) is cells[i * across + k * along], for k < depth. On the right of a product, across
 * is 1. */
typedef struct {
    const cell *cells;
    size_t count, depth, across, along;
} panel;

INLINE view view_of(tg_matrix matrix, size_t row, size_t rows, size_t col, size_t cols) {
    char *data = (char *)matrix.data + (row * matrix.cols + col) * tg_dtype_size(matrix.type);
    return (view){data, matrix.type, rows, cols, matrix.cols, NULL};
}

INLINE view view_plus(view v, const float *offset) {
    v.offset = offset;
    return v;
}

/* Zero outside the view. */
INLINE vec view_load(view v, size_t row, size_t col) {
    if (row >= v.rows || col >= v.cols)
        return v_all(0);
    vec x = v_read(v, row * v.stride + col, v.cols - col);
    return v.offset ? x + v_load(v.offset, TG_F32, col, v.cols - col) : x;
}

static void view_copy(view to, view from) {
    for (size_t r = 0; r < to.rows; r++)
        for (size_t c = 0; c < to.cols; c += LANES)
            v_write(to, r * to.stride + c, to.cols - c, view_load(from, r, c));
}

enum { CELL_COLS = LANES * PACK }; /* the values in a vector of cells */

/* Whether the view's memory already is whole vectors of cells. */
INLINE bool holds_cells(view v) {
    return v.type == CELL_TYPE && !v.offset && v.cols % CELL_COLS == 0 && v.stride % PACK == 0;
}

INLINE vec view_cells(view v, size_t row, size_t col, bool ready) {
    if (ready)
        return row < v.rows ? v_get(v.data, (row * v.stride + col) / PACK) : v_all(0);
    vec cells;
    for (size_t part = 0; part < PACK; part++)
        v_store_whole(&cells, CELL_TYPE, part * LANES, view_load(v, row, col + part * LANES));
    return cells;
}

/* A left operand that sums along the view's rows. */
static panel pack_left(cell *cells, view v) {
    size_t rows = TG_ROUND_UP(v.rows, TILE_ROWS), stride = TG_CEIL_DIV(v.cols, CELL_COLS) * LANES;
    bool ready = holds_cells(v);
    if (ready && rows == v.rows)
        return (panel){v.data, v.rows, stride, v.stride / PACK, 1};
    for (size_t r = 0; r < rows; r++)
        for (size_t k = 0; k < stride; k += LANES)
            v_put(cells, r * stride + k, view_cells(v, r, k * PACK, ready));
    return (panel){cells, v.rows, TG_CEIL_DIV(v.cols, PACK), stride, 1};
}

/* A right operand that sums along the view's rows: x . view^T. With `spare`, it may be read from
 * any column on, so one tile more is cleared. */
static panel pack_transposed(cell *cells, view v, bool spare) {
    size_t stride = TG_ROUND_UP(v.rows, TILE_COLS) + (spare ? TILE_COLS : 0);
    bool ready = holds_cells(v);
    for (size_t first = 0; first < stride; first += LANES)
        for (size_t c = 0; c < v.cols; c += CELL_COLS) {
            vec square[LANES];
            for (size_t r = 0; r < LANES; r++)
                square[r] = view_cells(v, first + r, c, ready);
            v_transpose(square, square);
#pragma GCC unroll 16
            for (size_t k = 0; k < LANES; k++)
                v_put(cells, (c / PACK + k) * stride + first, square[k]);
        }
    return (panel){cells, v.rows, TG_CEIL_DIV(v.cols, PACK), 1, stride};
}

/* An operand for either side that sums down the view's columns: x . view, or view^T . x. */
static panel pack_down(cell *cells, view v) {
    size_t stride = TG_ROUND_UP(v.cols, TILE_COLS), depth = TG_CEIL_DIV(v.rows, PACK);
    size_t k = 0;
    for (; holds_cells(v) && v.cols == stride && k < v.rows / PACK; k++)
        for (size_t c = 0; c < stride; c += LANES) {
            uvec last = (uvec)v_load_whole(v.data, CELL_TYPE, (k * PACK + PACK - 1) * v.stride + c);
            if (PACK == 2)
                last |= (uvec)v_load_whole(v.data, CELL_TYPE, k * PACK * v.stride + c) >> 16;
            v_put(cells, k * stride + c, (vec)last);
        }
    for (; k < depth; k++)
        for (size_t c = 0; c < stride; c += LANES) {
            vec packed = view_load(v, k * PACK, c);
            if (PACK == 2)
                packed = (vec)(v_widen(v_narrow(packed)) |
                               v_widen(v_narrow(view_load(v, k * PACK + 1, c))) << 16);
            v_put(cells, k * stride + c, packed);
        }
    return (panel){cells, v.cols, depth, 1, stride};
}

INLINE void multiply_tile(float *out, size_t stride, panel a, panel b, bool accumulate) {
    vec sums[TILE_ROWS][2];
#pragma GCC unroll 8
    for (size_t r = 0; r < TILE_ROWS; r++) {
        sums[r][0] = accumulate ? v_get(out, r * stride) : v_all(0);
        sums[r][1] = accumulate ? v_get(out, r * stride + LANES) : v_all(0);
    }
    for (size_t k = 0; k < a.depth; k++) {
        vec low = v_get(b.cells, k * b.along), high = v_get(b.cells, k * b.along + LANES);
#pragma GCC unroll 8
        for (size_t r = 0; r < TILE_ROWS; r++) {
            uvec factor = a.cells[r * a.across + k * a.along] + (uvec){0};
            sums[r][0] = v_dot(sums[r][0], factor, low);
            sums[r][1] = v_dot(sums[r][1], factor, high);
        }
    }
#pragma GCC unroll 8
    for (size_t r = 0; r < TILE_ROWS; r++) {
        v_put(out, r * stride, sums[r][0]);
        v_put(out, r * stride + LANES, sums[r][1]);
    }
}

/* out (+)= a b, in f32 and in whole tiles. The result's stride is its width in whole tiles. */
static view multiply(float *out, panel a, panel b, bool accumulate) {
    size_t stride = TG_ROUND_UP(b.count, TILE_COLS);
    for (size_t r = 0; r < a.count; r += TILE_ROWS)
        for (size_t c = 0; c < b.count; c += TILE_COLS) {
            panel rows = a, cols = b;
            rows.cells += r * a.across;
            cols.cells += c;
            multiply_tile(out + r * stride + c, stride, rows, cols, accumulate);
        }
    return (view){out, TG_F32, a.count, b.count, stride, NULL};
}

INLINE float *row_of(view v, size_t row) {
    return (float *)v.data + row * v.stride;
}

/* The same f32 result with the zeros that pad its rows, which loads faster. */
INLINE view whole_vectors(view v) {
    v.cols = TG_ROUND_UP(v.cols, LANES);
    return v;
}
