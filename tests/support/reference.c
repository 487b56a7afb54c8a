#include "support/reference.h"

#include <math.h>

#include "base/memory.h"
#include "kernel/cpu.h"

#define EACH(i, count) for (size_t i = 0; i < (count); i++)

double matrix_get(tg_matrix matrix, size_t index) {
    if (!matrix.data)
        return 0;
    if (matrix.type == TG_I8)
        return ((int8_t *)matrix.data)[index];
    return matrix.type == TG_BF16 ? tg_from_bf16(((uint16_t *)matrix.data)[index])
                                  : ((float *)matrix.data)[index];
}

void matrix_set(tg_matrix matrix, size_t index, double value) {
    if (matrix.data && matrix.type == TG_BF16)
        ((uint16_t *)matrix.data)[index] = tg_to_bf16((float)value);
    else if (matrix.data)
        ((float *)matrix.data)[index] = (float)value;
}

double dropout_factor(tg_dropout dropout, size_t index) {
    if (!dropout.threshold)
        return 1;
    return tg_dropout_bits(dropout.key, index) >= dropout.threshold ? dropout.scale : 0;
}

static void product(tg_device *device, tg_matrix out, tg_matrix a, tg_matrix b, const float *bias,
                    unsigned flags) {
    (void)device;
    EACH (i, tg_matrix_count(out)) {
        size_t r = i / out.cols, c = i % out.cols;
        double sum = (bias ? bias[c] : 0) + (flags & TG_ACCUMULATE ? matrix_get(out, i) : 0);
        EACH (k, tg_matrix_count(a) / out.rows)
            sum += matrix_get(a, flags & TG_TRANSPOSE_A ? k * a.cols + r : r * a.cols + k) *
                   matrix_get(b, flags & TG_TRANSPOSE_B ? c * b.cols + k : k * b.cols + c);
        matrix_set(out, i, sum);
    }
}

static void sparse_product(tg_device *device, tg_matrix out, tg_sparse a, tg_matrix b,
                           bool accumulate) {
    (void)device;
    EACH (r, a.rows)
        EACH (c, out.cols) {
            size_t at = (a.target ? (size_t)a.target[r] : r) * out.cols + c;
            double sum = accumulate ? matrix_get(out, at) : 0;
            for (size_t e = a.start[r]; e < a.start[r + 1]; e++)
                sum += a.value[e] * matrix_get(b, (size_t)a.column[e] * b.cols + c);
            matrix_set(out, at, sum);
        }
}

static void add_column_sums(tg_device *device, float *sums, tg_matrix x) {
    (void)device;
    EACH (c, x.cols) {
        double sum = sums[c];
        EACH (r, x.rows)
            sum += matrix_get(x, r * x.cols + c);
        sums[c] = (float)sum;
    }
}

static void blend(tg_device *device, tg_matrix out, float a, tg_matrix x, float b, tg_matrix y) {
    (void)device;
    EACH (i, tg_matrix_count(out))
        matrix_set(out, i, a * matrix_get(x, i) + b * matrix_get(y, i));
}

static double activation(tg_activation kind, double x, bool slope) {
    double below = erfc(-x / sqrt(2)) / 2, logistic = 1 / (1 + exp(-x));
    switch (kind) {
    case TG_RELU:
        return slope ? x > 0 : fmax(x, 0);
    case TG_ELU:
        return slope ? exp(fmin(x, 0)) : x > 0 ? x : expm1(x);
    case TG_GELU:
        return slope ? below + x * exp(-x * x / 2) / sqrt(2 * M_PI) : x * below;
    case TG_SIGMOID:
        return slope ? logistic * (1 - logistic) : logistic;
    default:
        return slope ? 1 : x;
    }
}

static void activate(tg_device *device, tg_matrix out, tg_matrix x, tg_activation kind,
                     tg_dropout dropout) {
    (void)device;
    EACH (i, tg_matrix_count(x))
        matrix_set(out, i, activation(kind, matrix_get(x, i), false) * dropout_factor(dropout, i));
}

static void activate_backward(tg_device *device, tg_matrix gradient, tg_matrix x,
                              tg_activation kind, tg_dropout dropout) {
    (void)device;
    EACH (i, tg_matrix_count(x))
        matrix_set(gradient, i,
                   matrix_get(gradient, i) * activation(kind, matrix_get(x, i), true) *
                       dropout_factor(dropout, i));
}

static void softmax(tg_device *device, tg_matrix out, tg_matrix x) {
    (void)device;
    EACH (i, tg_matrix_count(x)) {
        double sum = 0;
        EACH (c, x.cols)
            sum += exp(matrix_get(x, i / x.cols * x.cols + c) - matrix_get(x, i));
        matrix_set(out, i, 1 / sum);
    }
}

static void softmax_backward(tg_device *device, tg_matrix gradient, tg_matrix out) {
    (void)device;
    EACH (r, out.rows) {
        tg_matrix p = tg_matrix_rows(out, r, 1), d = tg_matrix_rows(gradient, r, 1);
        double expected = 0;
        EACH (c, p.cols)
            expected += matrix_get(p, c) * matrix_get(d, c);
        EACH (c, p.cols)
            matrix_set(d, c, matrix_get(p, c) * (matrix_get(d, c) - expected));
    }
}

static void norm(tg_device *device, tg_matrix out, tg_matrix x, tg_matrix residual,
                 const tg_norm *n) {
    (void)device;
#define INPUT(i) (matrix_get(x, i) * dropout_factor(n->dropout, i) + matrix_get(residual, i))
    EACH (r, x.rows) {
        size_t at = r * x.cols;
        double mean = 0, variance = 0;
        EACH (c, x.cols)
            mean += n->uncentred ? 0 : INPUT(at + c) / (double)x.cols;
        EACH (c, x.cols)
            variance += pow(INPUT(at + c) - mean, 2) / (double)x.cols;
        double inverse = 1 / sqrt(variance + n->epsilon);
        EACH (c, x.cols) {
            double normalised = (INPUT(at + c) - mean) * inverse;
            matrix_set(n->normalised, at + c, normalised);
            matrix_set(out, at + c, normalised * n->gain[c] + (n->bias ? n->bias[c] : 0));
        }
        if (n->inverse_spread)
            n->inverse_spread[r] = (float)inverse;
    }
#undef INPUT
}

static void norm_backward(tg_device *device, tg_matrix gradient, tg_matrix d_x, float *d_gain,
                          float *d_bias, const tg_norm *n) {
    (void)device;
    EACH (r, d_x.rows) {
        size_t at = r * d_x.cols;
        double mean = 0, aligned = 0;
        EACH (c, d_x.cols) {
            double dy = matrix_get(gradient, at + c),
                   normalised = matrix_get(n->normalised, at + c);
            d_gain[c] += (float)(dy * normalised);
            d_bias[c] += (float)dy;
            mean += dy * n->gain[c] / (double)d_x.cols;
            aligned += dy * n->gain[c] * normalised / (double)d_x.cols;
        }
        EACH (c, d_x.cols) {
            double d = matrix_get(gradient, at + c) * n->gain[c] - mean -
                       matrix_get(n->normalised, at + c) * aligned;
            matrix_set(gradient, at + c, d * n->inverse_spread[r]);
            matrix_set(d_x, at + c, d * n->inverse_spread[r] * dropout_factor(n->dropout, at + c));
        }
    }
}

static size_t used_count(const tg_adam_state *state) {
    return (state->rows ? state->row_count : state->master.rows) * state->master.cols;
}

static size_t used_index(const tg_adam_state *state, size_t i) {
    size_t cols = state->master.cols;
    return state->rows ? (size_t)state->rows[i / cols] * cols + i % cols : i;
}

static void add_gradient_squares(tg_device *device, float *total, const tg_adam_state *state) {
    (void)device;
    double sum = *total;
    EACH (i, used_count(state))
        sum += pow(matrix_get(state->gradient, used_index(state, i)), 2);
    *total = (float)sum;
}

static void adam(tg_device *device, const tg_adam_state *state, const tg_adam_step *step) {
    (void)device;
    EACH (used, used_count(state)) {
        size_t i = used_index(state, used);
        double w = matrix_get(state->master, i);
        double g = matrix_get(state->gradient, i) * step->gradient_scale + w * step->l2;
        double m = step->beta1 * matrix_get(state->first, i) + (1 - step->beta1) * g;
        double v = step->beta2 * matrix_get(state->second, i) + (1 - step->beta2) * g * g;
        w = w * step->shrink - step->step * m / (sqrt(v * step->second_scale) + step->epsilon);
        matrix_set(state->first, i, m);
        matrix_set(state->second, i, v);
        matrix_set(state->master, i, w);
        matrix_set(state->rounded, i, w);
        if (state->rows)
            matrix_set(state->gradient, i, 0);
    }
}

/* Memory and the two losses, which are already plain loops, stay the CPU device's. */
tg_device *open_reference_device(tg_dtype compute) {
    tg_device *device;
    if (tg_cpu_open(TG_ISA_PORTABLE, 1, &device, NULL) != TG_OK)
        abort();
    device->name = "reference";
    device->compute = compute;
    tg_kernels *kernels = &device->kernels;
    kernels->product = product;
    kernels->sparse_product = sparse_product;
    kernels->add_column_sums = add_column_sums;
    kernels->blend = blend;
    kernels->activate = activate;
    kernels->activate_backward = activate_backward;
    kernels->softmax = softmax;
    kernels->softmax_backward = softmax_backward;
    kernels->norm = norm;
    kernels->norm_backward = norm_backward;
    kernels->attend = reference_attend;
    kernels->attend_backward = reference_attend_backward;
    kernels->add_gradient_squares = add_gradient_squares;
    kernels->adam = adam;
    install_reference_decoding(kernels);
    return device;
}
