/* Softmax and layer norm. A warp takes a row, and its later passes find the row in the cache. */
#include "kernel/cuda/lanes.cuh"

#define EACH_COLUMN(col, matrix, step) \
    for (size_t col = threadIdx.x % WARP * (step); (col) < (matrix).cols; (col) += WARP * (step))

static tg_grid grid_of_rows(tg_matrix x) {
    return grid_of_threads(x.rows * WARP);
}

INLINE size_t own_row() {
    return thread_number() / WARP;
}

static __global__ void softmax_rows(tg_matrix out, tg_matrix x) {
    if (own_row() >= x.rows)
        return;
    size_t first = own_row() * x.cols;
    float top = -INFINITY, sum = 0;
    EACH_COLUMN (col, x, 1)
        top = fmaxf(top, read_one(x, first + col));
    top = team_largest(top, WARP);
    EACH_COLUMN (col, x, 1)
        sum += expf(read_one(x, first + col) - top);
    sum = team_sum(sum, WARP);
    /* Probabilities become logits again, so none may be zero. The CPU's floor is the same. */
    EACH_COLUMN (col, x, 1)
        write_one(out, first + col, v_max(0x1p-86F, expf(read_one(x, first + col) - top)) / sum);
}

static void softmax(tg_device *device, tg_matrix out, tg_matrix x) {
    launch(device, grid_of_rows(x), softmax_rows, out, x);
}

/* dx = p (dp - p . dp) */
static __global__ void softmax_rows_backward(tg_matrix gradient, tg_matrix p) {
    if (own_row() >= p.rows)
        return;
    size_t first = own_row() * p.cols;
    float expected = 0;
    EACH_COLUMN (col, p, 1)
        expected += read_one(p, first + col) * read_one(gradient, first + col);
    expected = team_sum(expected, WARP);
    EACH_COLUMN (col, p, 1)
        write_one(gradient, first + col,
                  read_one(p, first + col) * (read_one(gradient, first + col) - expected));
}

static void softmax_backward(tg_device *device, tg_matrix gradient, tg_matrix out) {
    launch(device, grid_of_rows(out), softmax_rows_backward, gradient, out);
}

/* residual + dropout(x) - mean; zero past the row's end. */
INLINE pack centred(tg_matrix x, tg_matrix residual, tg_dropout dropout, size_t col, float mean) {
    size_t at = own_row() * x.cols + col;
    int64_t left = remaining(x.cols, col);
    pack sum = drop(read_pack(x, at, left), dropout, at), other = read_pack(residual, at, left);
    EACH (e, PACK)
        sum.at[e] = e < left ? sum.at[e] + other.at[e] - mean : 0;
    return sum;
}

static __global__ void norm_rows(tg_matrix out, tg_matrix x, tg_matrix residual, tg_norm norm) {
    if (own_row() >= x.rows)
        return;
    float sum = 0, squares = 0;
    EACH_COLUMN (col, x, PACK)
        for (float value : centred(x, residual, norm.dropout, col, 0).at)
            sum += value;
    float mean = norm.uncentred ? 0 : team_sum(sum, WARP) / (float)x.cols;
    EACH_COLUMN (col, x, PACK)
        for (float value : centred(x, residual, norm.dropout, col, mean).at)
            squares += value * value;
    float inverse_spread = 1 / sqrtf(team_sum(squares, WARP) / (float)x.cols + norm.epsilon);
    if (norm.inverse_spread && threadIdx.x % WARP == 0)
        norm.inverse_spread[own_row()] = inverse_spread;

    EACH_COLUMN (col, x, PACK) {
        size_t at = own_row() * x.cols + col;
        int64_t left = remaining(x.cols, col);
        pack values = centred(x, residual, norm.dropout, col, mean);
        pack gain = load_pack(norm.gain + col, left);
        pack result = norm.bias ? load_pack(norm.bias + col, left) : pack{};
        EACH (e, PACK) {
            values.at[e] *= inverse_spread;
            result.at[e] += values.at[e] * gain.at[e];
        }
        write_pack(norm.normalised, at, left, values);
        write_pack(out, at, left, result);
    }
}

static void layer_norm(tg_device *device, tg_matrix out, tg_matrix x, tg_matrix residual,
                       const tg_norm *norm) {
    launch(device, grid_of_rows(x), norm_rows, out, x, residual, *norm);
}

/* The gradient of the normalised values: the output's, times the gain. */
INLINE pack gained(tg_matrix gradient, const float *gain, size_t col) {
    int64_t left = remaining(gradient.cols, col);
    pack slopes = read_pack(gradient, own_row() * gradient.cols + col, left);
    pack gains = load_pack(gain + col, left);
    EACH (e, PACK)
        slopes.at[e] *= gains.at[e];
    return slopes;
}

/* With n normalised and g its gradient, the input's is (g - mean(g) - n mean(g n)) / spread. */
static __global__ void norm_rows_backward(tg_matrix gradient, tg_matrix d_x, tg_norm norm) {
    if (own_row() >= d_x.rows)
        return;
    size_t first = own_row() * d_x.cols;
    float mean = 0, aligned = 0;
    EACH_COLUMN (col, d_x, PACK) {
        pack g = gained(gradient, norm.gain, col);
        pack n = read_pack(norm.normalised, first + col, remaining(d_x.cols, col));
        EACH (e, PACK) {
            mean += g.at[e];
            aligned += g.at[e] * n.at[e];
        }
    }
    mean = team_sum(mean, WARP) / (float)d_x.cols;
    aligned = team_sum(aligned, WARP) / (float)d_x.cols;
    float inverse_spread = norm.inverse_spread[own_row()];
    EACH_COLUMN (col, d_x, PACK) {
        int64_t left = remaining(d_x.cols, col);
        pack g = gained(gradient, norm.gain, col);
        pack n = read_pack(norm.normalised, first + col, left);
        EACH (e, PACK)
            g.at[e] = (g.at[e] - mean - n.at[e] * aligned) * inverse_spread;
        write_pack(gradient, first + col, left, g);
        write_pack(d_x, first + col, left, drop(g, norm.dropout, first + col));
    }
}

static void layer_norm_backward(tg_device *device, tg_matrix gradient, tg_matrix d_x, float *d_gain,
                                float *d_bias, const tg_norm *norm) {
    tg_gpu_sum_columns(device, float_row(d_gain, d_x.cols), gradient, norm->normalised, true);
    tg_gpu_sum_columns(device, float_row(d_bias, d_x.cols), gradient, {}, true);
    launch(device, grid_of_rows(d_x), norm_rows_backward, gradient, d_x, *norm);
}

void tg_gpu_install_rows(tg_kernels *kernels) {
    kernels->softmax = softmax;
    kernels->softmax_backward = softmax_backward;
    kernels->norm = layer_norm;
    kernels->norm_backward = layer_norm_backward;
}
