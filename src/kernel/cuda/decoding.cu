/* What a translator needs besides the gate: attention to cached keys, and the next token. */
#include "kernel/cuda/lanes.cuh"

INLINE float cached_score(const tg_cached_attention &in, size_t row, size_t head, size_t j) {
    tg_key_range range = in.ranges[row];
    size_t width = in.keys.cols, head_width = width / in.heads;
    float sum = 0;
    for (size_t c = 0; c < head_width; c += PACK) {
        size_t col = head * head_width + c;
        pack query = read_pack(in.queries, row * width + col, remaining(head_width, c));
        pack key = read_pack(in.keys, (range.first + j) * width + col, remaining(head_width, c));
        EACH (e, PACK)
            sum += query.at[e] * key.at[e];
    }
    if (!in.biases.data)
        return sum;
    int64_t reach = (int64_t)in.biases.rows / 2, distance = remaining(j, range.position);
    distance = TG_MAX(-reach, TG_MIN(distance, reach));
    return sum + read_one(in.biases, (size_t)(reach + distance) * in.heads + head);
}

/* A warp takes one head of one query. Its lanes share the keys, and then the columns.
 * all_weights is [rows, heads, longest]. */
static __global__ void attend_to_ranges(tg_matrix out, tg_cached_attention in, float *all_weights) {
    size_t task = thread_number() / WARP, lane = threadIdx.x % WARP;
    size_t row = task / in.heads, head = task % in.heads, head_width = out.cols / in.heads;
    if (row >= out.rows)
        return;
    tg_key_range range = in.ranges[row];
    float *weights = all_weights + task * in.longest, top = -INFINITY, total = 0;
    for (size_t j = lane; j < range.count; j += WARP)
        top = fmaxf(top, weights[j] = cached_score(in, row, head, j));
    top = team_largest(top, WARP);
    for (size_t j = lane; j < range.count; j += WARP)
        total += weights[j] = expf(weights[j] - top);
    total = team_sum(total, WARP);
    __syncwarp();
    for (size_t col = head * head_width + lane; col < (head + 1) * head_width; col += WARP) {
        float sum = 0;
        for (size_t j = 0; j < range.count; j++)
            sum += weights[j] * read_one(in.values, (range.first + j) * out.cols + col);
        write_one(out, row * out.cols + col, sum / total);
    }
}

static void attend_cached(tg_device *device, tg_matrix out, const tg_cached_attention *in) {
    size_t tasks = out.rows * in->heads;
    char *weights = tg_gpu_scratch(device, TG_OUTER_SCRATCH, tasks * in->longest * sizeof(float));
    launch(device, grid_of_threads(tasks * WARP), attend_to_ranges, out, *in, (float *)weights);
}

/* ---- Sampling. A block takes a row, and each of its threads a stretch of that. ---- */

struct stretch {
    size_t first, end; /* elements of the logits */
};

INLINE stretch stretch_of(tg_matrix logits, size_t thread) {
    size_t length = TG_CEIL_DIV(logits.cols, BLOCK), row = blockIdx.x * logits.cols;
    return {row + TG_MIN(thread * length, logits.cols),
            row + TG_MIN((thread + 1) * length, logits.cols)};
}

struct peak {
    float value;
    size_t at;
};

/* The row's first largest logit. Its value is infinite if any logit is not finite. */
INLINE peak find_peak(tg_matrix logits) {
    __shared__ peak peaks[BLOCK];
    auto [first, end] = stretch_of(logits, threadIdx.x);
    peak best = {-INFINITY, first};
    for (size_t at = first; at < end; at++) {
        float value = isfinite(read_one(logits, at)) ? read_one(logits, at) : INFINITY;
        if (value > best.value)
            best = {value, at};
    }
    peaks[threadIdx.x] = best;
    __syncthreads();
    best = peaks[0];
    for (peak other : peaks)
        if (other.value > best.value)
            best = other;
    return best;
}

static __global__ void sample_rows(int32_t *chosen, tg_matrix logits, float temperature,
                                   const float *draws) {
    __shared__ float sums[BLOCK];
    peak best = find_peak(logits);
    size_t row = blockIdx.x * logits.cols;
    if (threadIdx.x == 0)
        chosen[blockIdx.x] = isfinite(best.value) ? (int32_t)(best.at - row) : -1;
    if (!isfinite(best.value) || temperature <= 0)
        return;

    auto weight = [&](size_t at) {
        return expf((read_one(logits, at) - best.value) / temperature);
    };
    stretch own = stretch_of(logits, threadIdx.x);
    float sum = 0;
    for (size_t at = own.first; at < own.end; at++)
        sum += weight(at);
    sums[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x > 0)
        return;

    float total = 0, below = 0;
    for (float part : sums)
        total += part;
    float wanted = draws[blockIdx.x] * total;
    size_t passed = 0;
    while (passed < BLOCK && below + sums[passed] <= wanted)
        below += sums[passed++];
    for (size_t at = stretch_of(logits, passed).first; at < row + logits.cols; at++) {
        below += weight(at);
        if (below > wanted) {
            chosen[blockIdx.x] = (int32_t)(at - row);
            return;
        }
    }
}

static void sample(tg_device *device, int32_t *chosen, tg_matrix logits, float temperature,
                   const float *draws) {
    launch(device, {logits.rows}, sample_rows, chosen, logits, temperature, draws);
}

void tg_gpu_install_decoding(tg_kernels *kernels) {
    kernels->attend_cached = attend_cached;
    kernels->sample = sample;
}
