/* Products in 8 bits. oneDNN multiplies bytes as fast, but the rounding, with a scale for each
 * line, has to make the layout anyway; and its AVX2 path repacks the weights at every call. */
#include <omp.h>

#include "kernel/simd/bytes.h"

#include "kernel/formulas.h"

#ifdef __AVX2__

/* A block of left rows stays in the second-level cache while the right operand streams past. */
enum { BLOCK_BYTES = 256 << 10 };
/* Longer sums down columns are made in parts, each with its own scales. */
enum { LONGEST_COLUMN = 2048 };

typedef struct {
    tg_matrix out;
    const float *bias;
    bool accumulate, gelu;
    const vec *left, *right;
    size_t length; /* of a line */
} job;

/* The sums of a tile, and where they belong. */
typedef struct {
    size_t row, col;
    mask sums[TILE_ROWS][TILE_PANELS];
} tile;

/* Memory that the next tiles will read, asked for a little at each step. */
typedef struct {
    const char *start;
    size_t step;
} lookahead;

INLINE void sum_tile(tile *t, const job *j, lookahead next, size_t rows) {
    size_t stride = panel_vectors(j->length), depth = TG_CEIL_DIV(j->length, 4);
    const cell *left =
        (const cell *)(j->left + t->row / LANES * stride + PANEL_HEAD) + t->row % LANES;
    const vec *right = j->right + t->col / LANES * stride + PANEL_HEAD;
    mask sums[TILE_ROWS][TILE_PANELS] = {0};
    for (size_t k = 0; k < depth; k++, next.start += next.step) {
        __builtin_prefetch(next.start, 0, 2);
#pragma GCC unroll 8
        for (size_t r = 0; r < rows; r++) {
            mask factor = (mask)(left[k * LANES + r] + (uvec){0});
#pragma GCC unroll 3
            for (size_t p = 0; p < TILE_PANELS; p++)
                sums[r][p] = v_dot_bytes(sums[r][p], factor, (mask)right[p * stride + k]);
        }
    }
#pragma GCC unroll 8
    for (size_t r = 0; r < rows; r++)
#pragma GCC unroll 3
        for (size_t p = 0; p < TILE_PANELS; p++)
            t->sums[r][p] = sums[r][p];
}

/* out = left scale * right scale * (sum - left offset * right offset) + bias */
INLINE void write_tile(const tile *t, const job *j, tg_matrix out, size_t rows, bool whole,
                       tg_activation activation) {
    bool accumulate = j->accumulate;
    size_t stride = panel_vectors(j->length);
    const vec *left = j->left + t->row / LANES * stride;
    const float *scales = (const float *)&left[SCALES] + t->row % LANES;
    const float *offsets = (const float *)&left[OFFSETS] + t->row % LANES;
    for (size_t p = 0, col = t->col; p < TILE_PANELS && col < out.cols; p++, col += LANES) {
        const vec *right = j->right + col / LANES * stride;
        size_t remaining = whole ? LANES : out.cols - col;
        vec bias = j->bias ? v_load(j->bias, TG_F32, col, remaining) : v_all(0), values[TILE_ROWS];
#pragma GCC unroll 8
        for (size_t r = 0; r < TILE_ROWS; r++) {
            vec sum = v_fma(v_all(offsets[r]), -right[OFFSETS], v_floats(t->sums[r][p]));
            values[r] = evaluate(activation, v_fma(sum, right[SCALES] * scales[r], bias)).value;
        }
#pragma GCC unroll 8
        for (size_t r = 0, at = t->row * out.cols + col; r < TILE_ROWS; r++, at += out.cols)
            if (r < rows)
                v_write(out, at, remaining,
                        accumulate ? values[r] + v_read(out, at, remaining) : values[r]);
    }
}

static void ask_for_output(const tile *t, tg_matrix out, size_t rows) {
    size_t size = tg_dtype_size(out.type);
    for (size_t r = 0; r < rows; r++)
        for (size_t at = 0; at < TILE_LINES * size; at += 64)
            __builtin_prefetch((char *)out.data + ((t->row + r) * out.cols + t->col) * size + at);
}

/* A single text has few rows, so its last tile is cut to size. */
static void multiply_tile(tile *t, const job *j, lookahead next) {
    tg_matrix out = j->out;
    size_t rows = TG_MIN(TILE_ROWS, out.rows - t->row);
    ask_for_output(t, out, rows);
    if (rows <= TILE_ROWS / 4)
        sum_tile(t, j, next, TILE_ROWS / 4);
    else if (rows <= TILE_ROWS / 2)
        sum_tile(t, j, next, TILE_ROWS / 2);
    else if (rows <= TILE_ROWS * 3 / 4)
        sum_tile(t, j, next, TILE_ROWS * 3 / 4);
    else
        sum_tile(t, j, next, TILE_ROWS);
    if (t->col + TILE_LINES > out.cols)
        write_tile(t, j, out, rows, false, j->gelu ? TG_GELU : TG_IDENTITY);
    else if (j->gelu)
        WITH_CONSTANT_TYPE(out, write_tile(t, j, out, rows, true, TG_GELU));
    else
        WITH_CONSTANT_TYPE(out, write_tile(t, j, out, rows, true, TG_IDENTITY));
}

/* Rows [first, end) by one tile's width of columns. Meanwhile the next columns are fetched. */
static void multiply_strip(const job *j, size_t first, size_t end, size_t col) {
    size_t tiles = TG_CEIL_DIV(end - first, TILE_ROWS), depth = TG_CEIL_DIV(j->length, 4);
    const vec *following = j->right + (col / LANES + TILE_PANELS) * panel_vectors(j->length);
    lookahead next = {(const char *)following, TG_CEIL_DIV(TILE_PANELS * sizeof(vec), tiles)};
    tile t = {.col = col};
    for (t.row = first; t.row < end; t.row += TILE_ROWS, next.start += depth * next.step)
        multiply_tile(&t, j, next);
}

/* This thread's share of the panels. */
static void pack_share(packer *pack, vec *panels, operand x, size_t count) {
    size_t threads = (size_t)omp_get_num_threads(), thread = (size_t)omp_get_thread_num();
    size_t first = count * thread / threads;
    pack(panels, x, first, count * (thread + 1) / threads - first);
}

static void multiply(tg_device *device, tg_matrix out, tg_matrix a, tg_matrix b, const float *bias,
                     unsigned flags, const float *balance) {
    bool left_in_rows = !(flags & TG_TRANSPOSE_A), packed = b.type == TG_I8;
    size_t length = left_in_rows ? a.cols : a.rows, stride = panel_vectors(length);
    size_t left_panels = TG_CEIL_DIV(out.rows, LANES);
    size_t right_panels = packed ? 0 : panel_count(out.cols);
    size_t panels = left_panels + right_panels;
    vec *left = tg_cpu_scratch(device, panels * stride * sizeof *left + length * sizeof *balance);
    if (!left || !left_panels)
        return;
    vec *right = packed ? b.data : left + left_panels * stride;
    float *inverses = balance && !packed ? (float *)(left + panels * stride) : NULL;
    for (size_t k = 0; inverses && k < length; k++)
        inverses[k] = 1 / balance[k];
    job j = {out, bias, flags & TG_ACCUMULATE, flags & TG_THEN_GELU, left, right, length};

    size_t blocks = TG_CEIL_DIV(left_panels * stride * sizeof *left, BLOCK_BYTES);
    size_t block_rows = TG_CEIL_DIV(left_panels, blocks) * LANES;
#pragma omp parallel num_threads(device->threads)
    {
        pack_share(left_in_rows ? PER_ISA(tg_pack_left_rows) : PER_ISA(tg_pack_left_columns), left,
                   (operand){a, balance}, left_panels);
        pack_share(flags & TG_TRANSPOSE_B ? PER_ISA(tg_pack_right_rows)
                                          : PER_ISA(tg_pack_right_columns),
                   right, (operand){b, inverses}, right_panels);
#pragma omp barrier
#pragma omp for collapse(2) schedule(static) nowait
        for (size_t row = 0; row < out.rows; row += block_rows)
            for (size_t col = 0; col < out.cols; col += TILE_LINES)
                multiply_strip(&j, row, TG_MIN(row + block_rows, out.rows), col);
    }
}

/* With packed weights, each thread can take rows of its own from start to end. They stay in its
 * cache from op to op, and it waits for no other. */
static void multiply_by_rows(tg_device *device, tg_matrix out, tg_matrix a, tg_matrix b,
                             const float *bias, unsigned flags, const float *balance) {
    size_t panel = panel_vectors(a.cols), panels = TG_CEIL_DIV(BLOCK_BYTES, panel * sizeof(vec));
    vec *scratch = tg_cpu_scratch(device, (size_t)device->threads * panels * panel * sizeof(vec));
    if (!scratch)
        return;
    size_t threads = (size_t)device->threads;
    size_t blocks = TG_ROUND_UP(TG_CEIL_DIV(a.rows, panels * LANES), threads);
    size_t block_rows = TG_ROUND_UP(TG_CEIL_DIV(a.rows, blocks), 2);
#pragma omp parallel for num_threads(device->threads) schedule(static)
    for (size_t row = 0; row < a.rows; row += block_rows) {
        size_t rows = TG_MIN(block_rows, a.rows - row);
        vec *left = scratch + (size_t)omp_get_thread_num() * panels * panel;
        job j = {tg_matrix_rows(out, row, rows),
                 bias,
                 flags & TG_ACCUMULATE,
                 flags & TG_THEN_GELU,
                 left,
                 b.data,
                 a.cols};
        PER_ISA(tg_pack_left_rows)
        (left, (operand){tg_matrix_rows(a, row, rows), balance}, 0, TG_CEIL_DIV(rows, LANES));
        for (size_t col = 0; col < out.cols; col += TILE_LINES)
            multiply_strip(&j, 0, rows, col);
    }
}

/* Each thread then reads all the weights. A narrow encoder's stay in the cache; a wide one's come
 * from memory, which only many rows repay. */
static bool rows_pay(size_t rows_each, tg_matrix weights) {
    return rows_each >= (TG_MIN(weights.rows, weights.cols) <= 512 ? 4 : 32);
}

static void integer_product(tg_device *device, tg_matrix out, tg_matrix a, tg_matrix b,
                            const float *bias, unsigned flags, const float *balance) {
    if (b.type == TG_I8 && rows_pay(a.rows / (size_t)device->threads, b)) {
        multiply_by_rows(device, out, a, b, bias, flags, balance);
        return;
    }
    if ((flags & (TG_TRANSPOSE_A | TG_TRANSPOSE_B)) != TG_TRANSPOSE_A) {
        multiply(device, out, a, b, bias, flags, balance);
        return;
    }
    for (size_t row = 0; row < a.rows; row += LONGEST_COLUMN) {
        size_t rows = TG_MIN(LONGEST_COLUMN, a.rows - row);
        multiply(device, out, tg_matrix_rows(a, row, rows), tg_matrix_rows(b, row, rows),
                 row ? NULL : bias, row ? flags | TG_ACCUMULATE : flags, NULL);
    }
}

void PER_ISA(tg_install_integer_product)(tg_kernels *kernels) {
    kernels->integer_product = integer_product;
}

#endif
