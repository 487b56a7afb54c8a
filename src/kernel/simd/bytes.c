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

INLINE void widen_range(vec *low, vec *high, const vec v[4]) {
    *low = v_min(*low, v_min(v_min(v[0], v[1]), v_min(v[2], v[3])));
    *high = v_max(*high, v_max(v_max(v[0], v[1]), v_max(v[2], v[3])));
}

/* Writes the head of a panel whose cells are in place. */
static void finish_panel(vec *panel, grid g, size_t length, bool left) {
    mask sums = {0};
    for (size_t k = 0; !left && k < TG_CEIL_DIV(length, 4); k++)
        sums += v_dot_bytes((mask){0}, (mask){0} + 0x01010101, (mask)panel[PANEL_HEAD + k]);
    panel[SCALES] = g.scale;
    panel[OFFSETS] = left ? g.zero : v_floats(sums);
}

/* ---- Lines that are rows ---- */

INLINE size_t rows_in_panel(tg_matrix x, size_t panel) {
    return TG_MIN(LANES, x.rows - TG_MIN(x.rows, panel * LANES));
}

/* `whole` says that the vector lies within the row. */
INLINE vec row_values(operand x, size_t row, size_t col, bool whole) {
    tg_matrix factors = {(void *)x.factors, 1, x.matrix.cols, TG_F32};
    if (whole && col + LANES > x.matrix.cols)
        __builtin_unreachable();
    vec values = v_read_padded(x.matrix, row * x.matrix.cols, col);
    return x.factors ? values * v_read_padded(factors, 0, col) : values;
}

/* ABREAST vectors of a row, which make one vector of cells. */
INLINE void row_stretch(vec values[ABREAST], operand x, size_t row, size_t col) {
    if (col + (size_t)ABREAST * LANES <= x.matrix.cols)
        FOR_ABREAST (k)
            values[k] = row_values(x, row, col + k * LANES, true);
    else
        FOR_ABREAST (k)
            values[k] = row_values(x, row, col + k * LANES, false);
}

/* Lane r of `low` and `high` gets the range of row r of the panel, and on the right of its pairs.
 */
INLINE void row_ranges(operand x, size_t panel, bool left, vec *low, vec *high) {
    vec lows[LANES] = {0}, highs[LANES] = {0};
    for (size_t r = 0; r < rows_in_panel(x.matrix, panel); r++) {
        vec least = {0}, most = {0};
        for (size_t c = 0; c < x.matrix.cols; c += (size_t)4 * LANES) {
            vec v[4];
            row_stretch(v, x, panel * LANES + r, c);
            widen_range(&least, &most, v);
            if (!left) {
                FOR_ABREAST (k)
                    v[k] += v_swap_pairs(v[k]);
                widen_range(&least, &most, v);
            }
        }
        lows[r] = least;
        highs[r] = most;
    }
    v_transpose(lows, lows);
    v_transpose(highs, highs);
    *low = *high = v_all(0);
#pragma GCC unroll 16
    for (size_t i = 0; i < LANES; i++) {
        *low = v_min(*low, lows[i]);
        *high = v_max(*high, highs[i]);
    }
}

/* The LANES cells of a row from column `col`. */
INLINE vec row_cells(operand x, size_t row, size_t col, float factor, float zero, bool is_signed) {
    vec v[4];
    mask values[4];
    row_stretch(v, x, row, col);
    FOR_ABREAST (k)
        values[k] = to_grid(v[k], v_all(factor), v_all(zero));
    return (vec)v_bytes(values, is_signed);
}

INLINE void rows_on_grid(grid g, vec *panel, operand x, size_t index, bool left) {
    size_t rows = rows_in_panel(x.matrix, index);
    for (size_t c = 0; c < x.matrix.cols; c += (size_t)4 * LANES) {
        vec square[LANES];
#pragma GCC unroll 2
        for (size_t r = 0; r < LANES; r++)
            square[r] = r < rows ? row_cells(x, index * LANES + r, c, g.factor[r], g.zero[r], !left)
                                 : v_all(0);
        v_transpose(panel + PANEL_HEAD + c / 4, square);
    }
    finish_panel(panel, g, x.matrix.cols, left);
}

INLINE void rows(vec *panels, operand x, size_t first, size_t count, bool left) {
    for (size_t p = first; p < first + count; p++) {
        vec low, high;
        row_ranges(x, p, left, &low, &high);
        rows_on_grid((left ? left_grid : right_grid)(low, high),
                     panels + p * panel_vectors(x.matrix.cols), x, p, left);
    }
}

void PER_ISA(tg_pack_left_rows)(vec *panels, operand x, size_t first, size_t count) {
    WITH_CONSTANT_TYPE(x.matrix, rows(panels, x, first, count, true));
}

void PER_ISA(tg_pack_right_rows)(vec *panels, operand x, size_t first, size_t count) {
    WITH_CONSTANT_TYPE(x.matrix, rows(panels, x, first, count, false));
}

static void pack_weights(tg_device *device, void *packed, tg_matrix bytes, const float *scales) {
    (void)device;
    bytes.type = TG_I8;
    for (size_t p = 0; p < panel_count(bytes.rows); p++) {
        size_t count = rows_in_panel(bytes, p);
        grid g = {count ? v_load(scales, TG_F32, p * LANES, count) : v_all(0), v_all(1)};
        rows_on_grid(g, (vec *)packed + p * panel_vectors(bytes.cols), (operand){bytes}, p, false);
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
            vec v[4];
            FOR_ABREAST (k)
                v[k] = column_values(x, row + k, first + p);
            widen_range(&low[p], &high[p], v);
            if (!left)
                widen_range(&low[p], &high[p],
                            (vec[]){v[0] + v[1], v[2] + v[3], v[0] + v[1], v[2] + v[3]});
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
    for (size_t p = 0; p < count; p++)
        finish_panel(panels + p * stride, grids[p], x.rows, left);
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
