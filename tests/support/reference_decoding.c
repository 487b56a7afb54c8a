/* The translator's kernels, straight from the formulas in kernel.h. */
#include <math.h>

#include "support/reference.h"

static void gate(tg_device *device, tg_matrix out, tg_matrix x, tg_matrix y) {
    (void)device;
    for (size_t i = 0; i < tg_matrix_count(out); i++) {
        double value = matrix_get(x, i);
        double curve = tanh(sqrt(2 / M_PI) * (value + 0.044715 * pow(value, 3)));
        matrix_set(out, i, value * (1 + curve) / 2 * matrix_get(y, i));
    }
}

static double score(const tg_cached_attention *in, size_t row, size_t head, size_t j) {
    tg_key_range range = in->ranges[row];
    size_t width = in->keys.cols, head_width = width / in->heads;
    double reach = floor((double)in->biases.rows / 2);
    double distance = fmax(-reach, fmin(reach, (double)j - range.position));
    double sum = matrix_get(in->biases, (size_t)(reach + distance) * in->heads + head);
    for (size_t c = head * head_width; c < (head + 1) * head_width; c++)
        sum += matrix_get(in->queries, row * width + c) *
               matrix_get(in->keys, (range.first + j) * width + c);
    return sum;
}

static void attend_cached(tg_device *device, tg_matrix out, const tg_cached_attention *in) {
    (void)device;
    for (size_t i = 0; i < tg_matrix_count(out); i++) {
        size_t row = i / out.cols, c = i % out.cols, head = c / (out.cols / in->heads);
        tg_key_range range = in->ranges[row];
        double sum = 0, total = 0;
        for (size_t j = 0; j < range.count; j++) {
            double weight = exp(score(in, row, head, j));
            sum += weight * matrix_get(in->values, (range.first + j) * out.cols + c);
            total += weight;
        }
        matrix_set(out, i, sum / total);
    }
}

static int32_t sample_row(tg_matrix row, double temperature, double draw) {
    size_t best = 0;
    for (size_t c = 0; c < row.cols; c++) {
        if (!isfinite(matrix_get(row, c)))
            return -1;
        best = matrix_get(row, c) > matrix_get(row, best) ? c : best;
    }
    double total = 0, below = 0;
    for (size_t c = 0; temperature > 0 && c < row.cols; c++)
        total += exp((matrix_get(row, c) - matrix_get(row, best)) / temperature);
    for (size_t c = 0; temperature > 0 && c < row.cols; c++) {
        below += exp((matrix_get(row, c) - matrix_get(row, best)) / temperature);
        if (below > draw * total)
            return (int32_t)c;
    }
    return (int32_t)best;
}

static void sample(tg_device *device, int32_t *chosen, tg_matrix logits, float temperature,
                   const float *draws) {
    (void)device;
    for (size_t r = 0; r < logits.rows; r++)
        chosen[r] = sample_row(tg_matrix_rows(logits, r, 1), temperature, draws[r]);
}

void install_reference_decoding(tg_kernels *kernels) {
    kernels->gate = gate;
    kernels->attend_cached = attend_cached;
    kernels->sample = sample;
}
