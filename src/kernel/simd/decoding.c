/* What a translator needs besides an encoder's kernels: a gate, attention to cached keys, and the
 * choice of the next token. Each row is computed alone, so none depends on its batch. */
#include <omp.h>

#include "kernel/simd/vector.h"

#include "kernel/formulas.h"

enum { USUAL_HEAD_WIDTH = 64, CACHE_LINE = 64, PAGE_FLOATS = 1024 };

static void gate(tg_device *device, tg_matrix out, tg_matrix x, tg_matrix y) {
    size_t count = tg_matrix_count(out);
#pragma omp parallel for num_threads(tg_cpu_threads(device, count)) firstprivate(out, x, y)
    for (size_t i = 0; i < count; i += LANES)
        v_write(out, i, count - i, tanh_gelu(v_read(x, i, count - i)) * v_read(y, i, count - i));
}

/* ---- Attention ---- */

/* One query's working memory. */
typedef struct {
    float *query;  /* [width] */
    float *scores; /* [heads, stride] */
    size_t stride;
} query_work;

static const float *biases_of(const tg_cached_attention *in, size_t key, size_t position) {
    size_t reach = in->biases.rows / 2;
    size_t row = key + reach < position ? 0 : TG_MIN(key + reach - position, 2 * reach);
    return in->biases.data ? (const float *)in->biases.data + row * in->heads : NULL;
}

/* A cache is far larger than the CPU's, so its rows are read once, whole and in order, and each
 * key's value is sent for meanwhile. */
INLINE void score_keys(const tg_cached_attention *in, tg_key_range range, query_work work,
                       tg_dtype type, size_t head_width) {
    size_t width = in->keys.cols, row_bytes = width * tg_dtype_size(type);
    for (size_t j = 0; j < range.count; j++) {
        const char *key = (const char *)in->keys.data + (range.first + j) * row_bytes;
        const char *value = (const char *)in->values.data + (range.first + j) * row_bytes;
        const float *biases = biases_of(in, j, range.position);
        for (size_t head = 0, at = 0; head < in->heads; head++, at += head_width) {
            vec sum = {0};
#pragma GCC unroll 4
            for (size_t c = 0; c < head_width; c += LANES) {
                if (c * tg_dtype_size(type) % CACHE_LINE == 0)
                    __builtin_prefetch(value + (at + c) * tg_dtype_size(type), 0, 2);
                sum = v_fma(v_load(work.query, TG_F32, at + c, head_width - c),
                            v_load(key, type, at + c, head_width - c), sum);
            }
            work.scores[head * work.stride + j] = v_sum(sum) + (biases ? biases[head] : 0);
        }
    }
}

INLINE void weigh_values(tg_matrix out, const tg_cached_attention *in, tg_key_range range,
                         query_work work, tg_dtype type, size_t head_width) {
    enum { SUMS = 4, STEP = SUMS * LANES };
    for (size_t head = 0; head < in->heads; head++) {
        float *weights = work.scores + head * work.stride;
        float factor = v_exponentiate(weights, range.count, 1);
        for (size_t c = 0; c < head_width; c += STEP) {
            size_t at = head * head_width + c, left = head_width - c;
            vec sums[SUMS] = {0};
            for (size_t j = 0; j < range.count; j++) {
                size_t from = (range.first + j) * out.cols + at;
#pragma GCC unroll 4
                for (size_t k = 0; k < SUMS; k++)
                    if (k * LANES < left)
                        sums[k] =
                            v_fma(v_all(weights[j]),
                                  v_load(in->values.data, type, from + k * LANES, left - k * LANES),
                                  sums[k]);
            }
#pragma GCC unroll 4
            for (size_t k = 0; k < SUMS; k++)
                if (k * LANES < left)
                    v_write(out, at + k * LANES, left - k * LANES, sums[k] * factor);
        }
    }
}

INLINE void attend_query(tg_matrix out, const tg_cached_attention *in, size_t row, query_work work,
                         tg_dtype type, size_t head_width) {
    for (size_t c = 0; c < out.cols; c += LANES)
        v_put(work.query, c, v_read(in->queries, row * out.cols + c, out.cols - c));
    score_keys(in, in->ranges[row], work, type, head_width);
    weigh_values(tg_matrix_rows(out, row, 1), in, in->ranges[row], work, type, head_width);
}

static void attend_cached(tg_device *device, tg_matrix out, const tg_cached_attention *in) {
    size_t head_width = out.cols / in->heads, padded = TG_ROUND_UP(out.cols, LANES);
    size_t stride = TG_ROUND_UP(in->longest, LANES);
    size_t each = TG_ROUND_UP(padded + in->heads * stride, PAGE_FLOATS);
    float *scratch = tg_cpu_scratch(device, (size_t)device->threads * each * sizeof *scratch);
    if (!scratch)
        return;
#pragma omp parallel for schedule(static, 1) \
    num_threads(tg_cpu_threads(device, tg_matrix_count(out) * in->longest))
    for (size_t row = 0; row < out.rows; row++) {
        float *own = scratch + (size_t)omp_get_thread_num() * each;
        query_work work = {own, own + padded, stride};
        /* The usual shapes get loops free of the choices. */
        if (head_width != USUAL_HEAD_WIDTH)
            attend_query(out, in, row, work, in->keys.type, head_width);
        else if (in->keys.type == TG_BF16)
            attend_query(out, in, row, work, TG_BF16, USUAL_HEAD_WIDTH);
        else
            attend_query(out, in, row, work, TG_F32, USUAL_HEAD_WIDTH);
    }
}

/* ---- Sampling ---- */

static size_t first_largest(const float *row, size_t count) {
    size_t best = 0;
    for (size_t c = 1; c < count; c++)
        if (row[c] > row[best])
            best = c;
    return best;
}

/* Whole vectors are skipped first. If rounding leaves the target unmet, the likeliest is taken. */
static size_t first_past(const float *weights, size_t count, double target) {
    size_t c = 0;
    for (; c < count && v_sum(v_get(weights, c)) <= target; c += LANES)
        target -= v_sum(v_get(weights, c));
    for (; c < count; c++) {
        target -= weights[c];
        if (target < 0)
            return c;
    }
    return first_largest(weights, count);
}

static int32_t sample_row(tg_matrix logits, float temperature, float draw, float *row) {
    size_t count = logits.cols;
    vec flaws = {0};
    for (size_t c = 0; c < count; c += LANES) {
        vec logit = v_read(logits, c, count - c);
        v_put(row, c, logit);
        flaws += logit * 0;
    }
    if (isnan(v_sum(flaws)))
        return -1;
    if (temperature == 0)
        return (int32_t)first_largest(row, count);
    float factor = v_exponentiate(row, count, 1 / temperature);
    return (int32_t)first_past(row, count, (double)draw / factor);
}

static void sample(tg_device *device, int32_t *chosen, tg_matrix logits, float temperature,
                   const float *draws) {
    size_t each = TG_ROUND_UP(logits.cols, PAGE_FLOATS);
    float *scratch = tg_cpu_scratch(device, (size_t)device->threads * each * sizeof *scratch);
    if (!scratch)
        return;
#pragma omp parallel for num_threads(tg_cpu_threads(device, tg_matrix_count(logits)))
    for (size_t r = 0; r < logits.rows; r++)
        chosen[r] = sample_row(tg_matrix_rows(logits, r, 1), temperature, draws[r],
                               scratch + (size_t)omp_get_thread_num() * each);
}

void PER_ISA(tg_install_decoding)(tg_kernels *kernels) {
    kernels->gate = gate;
    kernels->attend_cached = attend_cached;
    kernels->sample = sample;
}
