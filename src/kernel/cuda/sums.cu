/* Sums over many rows: columns, losses and the gradient's norm. Each block leaves a partial sum,
 * and a second kernel adds those in order. */
#include "kernel/cuda/lanes.cuh"

#include "kernel/loss_terms.h"

/* A block sums a strip of columns over a share of the rows, ROWS_ABREAST of them at a time. */
enum { STRIP = 32, ROWS_ABREAST = BLOCK / (STRIP / PACK), SHARE_ROWS = 1024, MOST_SHARES = 256 };

/* `out` has a row for each share. */
static __global__ void sum_strips(tg_matrix out, tg_matrix x, tg_matrix y, bool accumulate) {
    __shared__ float sums[ROWS_ABREAST][STRIP + 1];
    size_t lane = threadIdx.x * PACK / STRIP, place = threadIdx.x * PACK % STRIP;
    size_t first_col = (size_t)blockIdx.x * STRIP, share = TG_CEIL_DIV(x.rows, gridDim.y);
    size_t end = TG_MIN((blockIdx.y + 1) * share, x.rows);
    int64_t left = remaining(x.cols, first_col + place);
    pack sum = {};
    for (size_t row = blockIdx.y * share + lane; row < end; row += ROWS_ABREAST) {
        size_t at = row * x.cols + first_col + place;
        pack values = read_pack(x, at, left), factors = read_pack(y, at, left);
        EACH (e, PACK)
            sum.at[e] += y.data ? values.at[e] * factors.at[e] : values.at[e];
    }
    EACH (e, PACK)
        sums[lane][place + e] = sum.at[e];
    __syncthreads();
    if (threadIdx.x >= STRIP || first_col + threadIdx.x >= x.cols)
        return;
    size_t at = blockIdx.y * x.cols + first_col + threadIdx.x;
    float total = accumulate ? read_one(out, at) : 0;
    for (const float *row : sums)
        total += row[threadIdx.x];
    write_one(out, at, total);
}

void tg_gpu_sum_columns(tg_device *device, tg_matrix out, tg_matrix x, tg_matrix y,
                        bool accumulate) {
    size_t strips = TG_CEIL_DIV(x.cols, STRIP);
    size_t shares = TG_MIN(TG_CEIL_DIV(x.rows, SHARE_ROWS), (size_t)MOST_SHARES);
    if (shares > 1) {
        tg_matrix partials = {nullptr, shares, x.cols, TG_F32};
        partials.data = tg_gpu_scratch(device, TG_INNER_SCRATCH, tg_matrix_bytes(partials));
        launch(device, {strips, shares}, sum_strips, partials, x, y, false);
        x = partials;
        y = {};
    }
    launch(device, {strips}, sum_strips, out, x, y, accumulate);
}

static void add_column_sums(tg_device *device, float *sums, tg_matrix x) {
    tg_gpu_sum_columns(device, float_row(sums, x.cols), x, {}, true);
}

/* ---- Sums to one number ---- */

#define EACH_OF_GRID(i, count) \
    for (size_t i = thread_number(); (i) < (count); (i) += (size_t)gridDim.x * BLOCK)

INLINE void leave_block_sum(float *partials, float value) {
    __shared__ float warp_sums[BLOCK / WARP];
    value = team_sum(value, WARP);
    if (threadIdx.x % WARP == 0)
        warp_sums[threadIdx.x / WARP] = value;
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    float sum = 0;
    for (float warp_sum : warp_sums)
        sum += warp_sum;
    partials[blockIdx.x] = sum;
}

/* Runs a kernel that ends in leave_block_sum over `count` items, and adds its sums to `total`. */
template <class Kernel, class... Arguments>
static void add_up(tg_device *device, float *total, size_t count, Kernel kernel,
                   Arguments... arguments) {
    size_t blocks = TG_MIN(TG_CEIL_DIV(count, BLOCK), (size_t)SHARE_ROWS);
    auto *partials = (float *)tg_gpu_scratch(device, TG_OUTER_SCRATCH, SHARE_ROWS * sizeof(float));
    launch(device, {blocks}, kernel, partials, arguments...);
    add_column_sums(device, total, {partials, blocks, 1, TG_F32});
}

static __global__ void sum_cross_entropy(float *partials, tg_loss loss, tg_matrix d_p, tg_matrix p,
                                         tg_matrix target) {
    double sum = 0;
    EACH_OF_GRID (i, tg_matrix_count(p)) {
        tg_loss_term term =
            tg_cross_entropy_term(read_one(p, i), read_one(target, i), loss.independent);
        sum += term.value;
        write_one(d_p, i, (float)(loss.weight * term.d_p));
    }
    leave_block_sum(partials, (float)(loss.weight * sum));
}

static void cross_entropy(tg_device *device, tg_loss loss, tg_matrix d_p, tg_matrix p,
                          tg_matrix target) {
    add_up(device, loss.total, tg_matrix_count(p), sum_cross_entropy, loss, d_p, p, target);
}

static __global__ void sum_jensen_shannon(float *partials, tg_loss loss, tg_matrix d_p,
                                          tg_matrix d_q, tg_matrix p, tg_matrix q) {
    double sum = 0;
    EACH_OF_GRID (i, tg_matrix_count(p)) {
        tg_loss_term term =
            tg_jensen_shannon_term(read_one(p, i), read_one(q, i), loss.independent);
        sum += term.value;
        write_one(d_p, i, (float)(loss.weight * term.d_p));
        write_one(d_q, i, (float)(loss.weight * term.d_q));
    }
    leave_block_sum(partials, (float)(loss.weight * sum));
}

static void jensen_shannon(tg_device *device, tg_loss loss, tg_matrix d_p, tg_matrix d_q,
                           tg_matrix p, tg_matrix q) {
    add_up(device, loss.total, tg_matrix_count(p), sum_jensen_shannon, loss, d_p, d_q, p, q);
}

static __global__ void sum_squares(float *partials, tg_adam_state state) {
    float sum = 0;
    EACH_OF_GRID (i, visit_count(state)) {
        auto [at, left] = nth_visit(state, i);
        for (float slope : read_pack(state.gradient, at, left).at)
            sum += slope * slope;
    }
    leave_block_sum(partials, sum);
}

static void add_gradient_squares(tg_device *device, float *total, const tg_adam_state *state) {
    add_up(device, total, visit_count(*state), sum_squares, *state);
}

void tg_gpu_install_sums(tg_kernels *kernels) {
    kernels->add_column_sums = add_column_sums;
    kernels->cross_entropy = cross_entropy;
    kernels->jensen_shannon = jensen_shannon;
    kernels->add_gradient_squares = add_gradient_squares;
}
