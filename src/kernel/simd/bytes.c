/* Rounds matrices to 8 bits and lays them out in panels. */
#include "kernel/simd/bytes.h"

#ifdef __AVX2__

/* Keeps the inverse of a scale finite. */
#define LEAST_RANGE 1e-30F

/* byte = round(x * factor + zero), lane by lane. */
typedef struct {
    vec scale, factor, zero;
} grid;

/* A grid over [low, high], which holds 0. Zero is a point of it, since most of a gradient is near
 * zero; two steps are spare, for that shift and for dither. */
INLINE grid left_grid(vec low, vec high) {
    vec scale = v_max(high - low, v_all(LEAST_RANGE)) * (1.0F / 253), factor = 1 / scale;
    return (grid){scale, factor, v_floats(v_round(1 - low * factor))};
}

INLINE grid right_grid(vec low, vec high) {
    vec scale = v_max(v_max(high, -low), v_all(LEAST_RANGE)) * (1.0F / TG_MOST_STEPS);
    return (grid){scale, 1 / scale};
}

INLINE mask to_grid(vec x, vec factor, vec zero) {
    return v_round(v_fma(x, factor, zero));
}

static void store_sums(vec *panel, size_t length) {
    mask sums = {0};
    for (size_t k = 0; k < TG_CEIL_DIV(length, 4); k++)
        sums = v_dot_bytes(sums, (mask){0} + 0x01010101, (mask)panel[PANEL_HEAD + k]);
    panel[OFFSETS] = v_floats(sums);
}

/* ---- Lines that are rows ---- */

INLINE size_t rows_in_panel(tg_matrix x, size_t panel) {
    return TG_MIN(LANES, x.rows - TG_MIN(x.rows, panel * LANES));
}

INLINE vec row_values(operand x, size_t row, size_t col) {
    vec values = v_read_padded(x.matrix, row * x.matrix.cols, col);
    tg_matrix factors = {(void *)x.factors, 1, x.matrix.cols, TG_F32};
    return x.factors ? values * v_read_padded(factors, 0, col) : values;
}

/* Lane r of `low` and `high` gets the range of row r of the panel, and on the right of its pairs.
 */
INLINE void row_ranges(operand x, size_t panel, bool left, vec *low, vec *high) {
    vec lows[LANES] = {0}, highs[LANES] = {0};
    for (size_t r = 0; r < rows_in_panel(x.matrix, panel); r++) {
        vec least = {0}, most = {0};
        for (size_t c = 0; c < x.matrix.cols; c += (size_t)2 * LANES) {
            vec a = row_values(x, panel * LANES + r, c);
            vec b = row_values(x, panel * LANES + r, c + LANES);
            least = v_min(least, v_min(a, b));
            most = v_max(most, v_max(a, b));
            if (!left) {
                a += v_swap_pairs(a);
                b += v_swap_pairs(b);
                least = v_min(least, v_min(a, b));
                most = v_max(most, v_max(a, b));
            }
        }
        lows[r] = least;
        highs[r] = most;
    }
    v_transpose(lows);
    v_transpose(highs);
    *low = *high = v_all(0);
#pragma GCC unroll 16
    for (size_t i = 0; i < LANES; i++) {
        *low = v_min(*low, lows[i]);
        *high = v_max(*high, highs[i]);
    }
}

/* The LANES cells of a row from column `col`. */
INLINE vec row_cells(operand x, size_t row, size_t col, float factor, float zero, bool is_signed) {
    mask values[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        values[i] = to_grid(row_values(x, row, col + i * LANES), v_all(factor), v_all(zero));
    return (vec)v_bytes(values, is_signed);
}

INLINE void left_rows(vec *panel, operand x, size_t index) {
    vec low, high;
    row_ranges(x, index, true, &low, &high);
    grid g = left_grid(low, high);
    panel[SCALES] = g.scale;
    panel[OFFSETS] = g.zero;
    vec *cells = panel + PANEL_HEAD;
    for (size_t r = 0; r < rows_in_panel(x.matrix, index); r++)
        for (size_t c = 0; c < x.matrix.cols; c += (size_t)4 * LANES)
            *cells++ = row_cells(x, index * LANES + r, c, g.factor[r], g.zero[r], false);
}

INLINE void right_rows_on(grid g, vec *panel, operand x, size_t index) {
    size_t rows = rows_in_panel(x.matrix, index);
    for (size_t c = 0; c < x.matrix.cols; c += (size_t)4 * LANES) {
        vec *square = panel + PANEL_HEAD + c / 4;
        for (size_t r = 0; r < LANES; r++)
            square[r] =
                r < rows ? row_cells(x, index * LANES + r, c, g.factor[r], 0, true) : v_all(0);
        v_transpose(square);
    }
    panel[SCALES] = g.scale;
    store_sums(panel, x.matrix.cols);
}

INLINE void right_rows(vec *panel, operand x, size_t index) {
    vec low, high;
    row_ranges(x, index, false, &low, &high);
    right_rows_on(right_grid(low, high), panel, x, index);
}

void PER_ISA(tg_pack_left_rows)(vec *panels, operand x, size_t first, size_t count) {
    for (size_t p = first; p < first + count; p++)
        WITH_CONSTANT_TYPE(x.matrix, left_rows(panels + p * panel_vectors(x.matrix.cols), x, p));
}

void PER_ISA(tg_pack_right_rows)(vec *panels, operand x, size_t first, size_t count) {
    for (size_t p = first; p < first + count; p++)
        WITH_CONSTANT_TYPE(x.matrix, right_rows(panels + p * panel_vectors(x.matrix.cols), x, p));
}

static void pack_weights(tg_device *device, void *packed, tg_matrix bytes, const float *scales) {
    (void)device;
    bytes.type = TG_I8;
    for (size_t p = 0; p < panel_count(bytes.rows); p++) {
        size_t rows = rows_in_panel(bytes, p);
        grid g = {rows ? v_load(scales, TG_F32, p * LANES, rows) : v_all(0), v_all(1)};
        right_rows_on(g, (vec *)packed + p * panel_vectors(bytes.cols), (operand){bytes}, p);
    }
}

/* ---- Lines that are columns. Both passes read the matrix in the order of its memory. ---- */

enum { STRIP_PANELS = 96, BAND_ROWS = 16 };

INLINE vec column_values(tg_matrix x, size_t row, size_t panel) {
    return row < x.rows ? v_read_padded(x, row * x.cols, panel * LANES) : v_all(0);
}

INLINE void column_grids(grid *grids, tg_matrix x, size_t first, size_t count, bool left) {
    vec low[STRIP_PANELS], high[STRIP_PANELS];
    memset(low, 0, count * sizeof *low);
    memset(high, 0, count * sizeof *high);
    for (size_t row = 0; row < x.rows; row += 4)
        for (size_t p = 0; p < count; p++) {
            vec least = low[p], most = high[p];
#pragma GCC unroll 2
            for (size_t i = 0; i < 4; i += 2) {
                vec a = column_values(x, row + i, first + p);
                vec b = column_values(x, row + i + 1, first + p);
                least = v_min(least, left ? v_min(a, b) : v_min(v_min(a, b), a + b));
                most = v_max(most, left ? v_max(a, b) : v_max(v_max(a, b), a + b));
            }
            low[p] = least;
            high[p] = most;
        }
    for (size_t p = 0; p < count; p++)
        grids[p] = (left ? left_grid : right_grid)(low[p], high[p]);
}

/* A left operand's columns are a gradient over tokens, where many small values add up. Each row is
 * nudged by its own share of a step, spread evenly over -1/2 .. 1/2, so that they are not lost. */
INLINE float dither(size_t row) {
    return (float)(int32_t)((uint32_t)row * 0x9e3779b9U) * 0x1p-32F;
}

INLINE void columns(vec *panels, tg_matrix x, size_t first, size_t count, bool left) {
    grid grids[STRIP_PANELS];
    column_grids(grids, x, first, count, left);
    size_t stride = panel_vectors(x.rows);
    panels += first * stride;
    for (size_t band = 0; band < x.rows; band += BAND_ROWS) {
        /* Signed bytes are made as unsigned ones around 128, whose top bit is then flipped. */
        float shifts[BAND_ROWS];
        for (size_t r = 0; r < BAND_ROWS; r++)
            shifts[r] = left ? dither(band + r) : 128;
        for (size_t p = 0; p < count; p++)
#pragma GCC unroll 4
            for (size_t r = 0; r < BAND_ROWS; r += 4) {
                uvec cells = (uvec){0} + (left ? 0 : 0x80808080U);
#pragma GCC unroll 4
                for (size_t i = 0; i < 4; i++)
                    cells ^= (uvec)to_grid(column_values(x, band + r + i, first + p),
                                           grids[p].factor, grids[p].zero + shifts[r + i])
                             << 8 * i;
                panels[p * stride + PANEL_HEAD + (band + r) / 4] = (vec)cells;
            }
    }
    for (size_t p = 0; p < count; p++) {
        panels[p * stride + SCALES] = grids[p].scale;
        panels[p * stride + OFFSETS] = grids[p].zero;
        if (!left)
            store_sums(panels + p * stride, x.rows);
    }
}

void PER_ISA(tg_pack_left_columns)(vec *panels, operand x, size_t first, size_t count) {
    for (size_t end = first + count; first < end; first += STRIP_PANELS)
        WITH_CONSTANT_TYPE(
            x.matrix, columns(panels, x.matrix, first, TG_MIN(STRIP_PANELS, end - first), true));
}

void PER_ISA(tg_pack_right_columns)(vec *panels, operand x, size_t first, size_t count) {
    for (size_t end = first + count; first < end; first += STRIP_PANELS)
        WITH_CONSTANT_TYPE(
            x.matrix, columns(panels, x.matrix, first, TG_MIN(STRIP_PANELS, end - first), false));
}

static size_t packed_size(size_t rows, size_t cols) {
    return panel_count(rows) * panel_vectors(cols) * sizeof(vec);
}

void PER_ISA(tg_install_bytes)(tg_kernels *kernels) {
    kernels->packed_size = packed_size;
    kernels->pack_weights = pack_weights;
}

#endif
