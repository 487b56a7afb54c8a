#include "method/linear/lanes.h"

#include "base/memory.h"

enum { ENTRIES_PER_TASK = 1 << 14, TASKS_PER_THREAD = 8 };
enum { GROUP = 4, CACHED_BYTES = 1 << 19 };
/* How far ahead to fetch the entries, the dense rows that they name, and the rows of the result.
 * None stays in cache from one product to the next, and the CPU does not look far enough itself. */
enum { ENTRIES_AHEAD = 1024, INPUTS_AHEAD = 256, OUTPUTS_AHEAD = 48 };
enum { MOST_TWINS = TG_MOST_LANES / 2 };

typedef struct {
    float first[MOST_TWINS], second[MOST_TWINS];
} twin_sums;

/* A matrix's entries. One without values reads the same few ones again and again. */
typedef struct {
    const int32_t *column;
    const float *value;
    size_t value_mask, end;
    bool far_inputs; /* the dense rows are too many to stay in cache */
} entries;

size_t tg_lane_width(size_t classes) {
    size_t width = TG_FEWEST_LANES;
    while (width < classes && width < TG_MOST_LANES)
        width *= 2;
    return width;
}

tg_status tg_lanes_new(size_t rows, size_t width, tg_lanes *out, tg_error *error) {
    *out = (tg_lanes){width, tg_allocate_lines(rows, width * sizeof(uint16_t))};
    return out->numbers ? TG_OK : tg_out_of_memory(error);
}

void tg_lanes_round(const float *numbers, size_t rows, tg_lanes out, int threads) {
#pragma omp parallel for simd num_threads(threads)
    for (size_t i = 0; i < rows * out.width; i++)
        out.numbers[i] = tg_to_bf16(numbers[i]);
}

/* `size` and `twins` are constants here and below, so that the sums stay in registers. A group of
 * entries is summed apart, or each would wait for the last one's addition. */
static TG_INLINE void add_entries(twin_sums *sums, entries all, size_t at, int size,
                                  const tg_twin *in, size_t twins) {
    const int32_t *column = all.column + at;
    const float *value = all.value + (at & all.value_mask);
    if (at + ENTRIES_AHEAD < all.end) {
        __builtin_prefetch(column + ENTRIES_AHEAD);
        __builtin_prefetch(value + (ENTRIES_AHEAD & all.value_mask));
        if (all.far_inputs)
#pragma GCC unroll 4
            for (int e = 0; e < size; e++)
                __builtin_prefetch(in + column[INPUTS_AHEAD + e] * twins);
    }
#pragma GCC unroll 1
    for (size_t t = 0; t < twins; t++) {
        float first = -0.F, second = -0.F; /* adding to these costs nothing */
#pragma GCC unroll 4
        for (int e = 0; e < size; e++) {
            tg_twin both = in[column[e] * twins + t];
            first += value[e] * tg_first_lane(both);
            second += value[e] * tg_second_lane(both);
        }
        sums->first[t] += first;
        sums->second[t] += second;
    }
}

static TG_INLINE void round_sums(const twin_sums *sums, float scale, tg_twin *out, size_t twins) {
#pragma GCC unroll 1
    for (size_t t = 0; t < twins; t++) {
        uint32_t first = tg_bits_of(scale * sums->first[t]) + 0x8000;
        uint32_t second = tg_bits_of(scale * sums->second[t]) + 0x8000;
        out[t] = first >> 16 | (second & 0xffff0000U);
    }
}

static TG_INLINE void multiply_twins(tg_csr matrix, const tg_twin *restrict in, const float *gain,
                                     tg_twin *restrict out, size_t twins) {
    static const float ones[GROUP] = {1, 1, 1, 1};
    entries all = {matrix.column, matrix.value ? matrix.value : ones, matrix.value ? SIZE_MAX : 0,
                   matrix.start[matrix.rows], matrix.cols * twins * sizeof *in > CACHED_BYTES};
    size_t at = matrix.start[0];
    for (size_t r = 0; r < matrix.rows; r++) {
        size_t ahead = TG_MIN(r + OUTPUTS_AHEAD, matrix.rows);
        __builtin_prefetch(out + ahead * twins, 1);
        __builtin_prefetch(matrix.start + ahead);
        twin_sums sums; /* zeroed whole, it would take a slow string instruction without AVX-512 */
#pragma GCC unroll 1
        for (size_t t = 0; t < twins; t++)
            sums.first[t] = sums.second[t] = -0.F;
        for (; at + GROUP <= matrix.start[r + 1]; at += GROUP)
            add_entries(&sums, all, at, GROUP, in, twins);
        for (; at < matrix.start[r + 1]; at++)
            add_entries(&sums, all, at, 1, in, twins);
        round_sums(&sums, gain ? gain[r] : 1, out + r * twins, twins);
    }
}

TG_VECTORIZED static void multiply_rows(tg_csr matrix, tg_lanes in, const float *gain,
                                        tg_lanes out) {
    const tg_twin *from = (const tg_twin *)in.numbers;
    tg_twin *to = (tg_twin *)out.numbers;
    if (in.width == TG_MOST_LANES)
        multiply_twins(matrix, from, gain, to, MOST_TWINS);
    else if (in.width == TG_MOST_LANES / 2)
        multiply_twins(matrix, from, gain, to, MOST_TWINS / 2);
    else
        multiply_twins(matrix, from, gain, to, MOST_TWINS / 4);
}

TG_VECTORIZED static void multiply_float_rows(tg_csr matrix, const float *in, const float *gain,
                                              tg_lanes out) {
    for (size_t r = 0; r < matrix.rows; r++)
        for (size_t first = 0; first < out.width; first += TG_FEWEST_LANES) {
            float sums[TG_FEWEST_LANES] = {0};
            for (size_t e = matrix.start[r]; e < matrix.start[r + 1]; e++)
#pragma GCC unroll 1
                for (size_t l = 0; l < TG_FEWEST_LANES; l++)
                    sums[l] += matrix.value[e] * in[matrix.column[e] * out.width + first + l];
            float scale = gain ? gain[r] : 1;
#pragma omp simd
            for (size_t l = 0; l < TG_FEWEST_LANES; l++)
                out.numbers[r * out.width + first + l] = tg_to_bf16(scale * sums[l]);
        }
}

/* Multiplies by `floats` if they are given, and else by `in`. */
static void multiply(const tg_csr *matrix, tg_lanes in, const float *floats, const float *gain,
                     tg_lanes out, int threads) {
    size_t tasks =
        TG_MIN(tg_csr_entries(matrix) / ENTRIES_PER_TASK + 1, (size_t)threads * TASKS_PER_THREAD);
#pragma omp parallel for num_threads(threads) schedule(dynamic) if (tasks > 2)
    for (size_t task = 0; task < tasks; task++) {
        size_t first = tg_csr_split(matrix, task, tasks);
        tg_csr rows = tg_csr_slice(matrix, first, tg_csr_split(matrix, task + 1, tasks));
        const float *own_gain = gain ? gain + first : NULL;
        if (floats)
            multiply_float_rows(rows, floats, own_gain, tg_lanes_from(out, first));
        else
            multiply_rows(rows, in, own_gain, tg_lanes_from(out, first));
    }
}

void tg_lanes_multiply(const tg_csr *matrix, tg_lanes in, const float *gain, tg_lanes out,
                       int threads) {
    multiply(matrix, in, NULL, gain, out, threads);
}

void tg_lanes_multiply_floats(const tg_csr *matrix, const float *in, const float *gain,
                              tg_lanes out, int threads) {
    multiply(matrix, (tg_lanes){0}, in, gain, out, threads);
}
