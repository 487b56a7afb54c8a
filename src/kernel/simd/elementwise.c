/* Blending, activations and softmax. */
#include "kernel/simd/vector.h"

enum { CHUNK = 4096 };

static void blend(tg_device *device, tg_matrix out, float a, tg_matrix x, float b, tg_matrix y) {
    size_t count = tg_matrix_count(out);
#pragma omp parallel for num_threads(tg_cpu_threads(device, count)) firstprivate(out, x, y)
    for (size_t i = 0; i < count; i += LANES) {
        vec sum = a * v_read(x, i, count - i);
        if (y.data)
            sum = v_fma(v_all(b), v_read(y, i, count - i), sum);
        v_write(out, i, count - i, sum);
    }
}

typedef struct {
    vec value, slope;
} curve;

/* x Phi(x), with Phi from formula 7.1.26 of Abramowitz and Stegun (error under 1e-7). */
INLINE curve gelu(vec x) {
    vec bell = v_exp(x * x * -0.5F);
    vec t = 1 / v_fma(v_max(-x, x), v_all((float)(0.3275911 * M_SQRT1_2)), v_all(1));
    vec series = v_fma(t, v_all(1.061405429F / 2), v_all(-1.453152027F / 2));
    series = v_fma(series, t, v_all(1.421413741F / 2));
    series = v_fma(series, t, v_all(-0.284496736F / 2));
    series = v_fma(series, t, v_all(0.254829592F / 2));
    vec tail = series * t * bell, below = v_select(x < 0, tail, 1 - tail);
    const float density = (float)(M_2_SQRTPI * M_SQRT1_2 / 2); /* 1 / sqrt(2 pi) */
    return (curve){x * below, v_fma(x * density, bell, below)};
}

INLINE curve evaluate(tg_activation kind, vec x) {
    switch (kind) {
    case TG_RELU:
        return (curve){v_max(v_all(0), x), v_select(x > 0, v_all(1), v_all(0))};
    case TG_ELU: {
        vec power = v_exp(v_min(v_all(0), x));
        return (curve){v_select(x > 0, x, power - 1), power};
    }
    case TG_GELU:
        return gelu(x);
    case TG_SIGMOID: {
        vec power = v_exp(v_min(-x, x));
        vec lesser = v_max(v_all(TG_PROBABILITY_MARGIN), power / (1 + power));
        return (curve){v_select(x < 0, lesser, 1 - lesser), lesser * (1 - lesser)};
    }
    default:
        return (curve){x, v_all(1)};
    }
}

INLINE void activate_span(tg_matrix out, tg_matrix x, tg_activation kind, tg_dropout dropout,
                          bool backward, size_t first, size_t end) {
    for (size_t i = first; i < end; i += LANES) {
        curve f = evaluate(kind, v_read(x, i, end - i));
        vec result = backward ? f.slope * v_read(out, i, end - i) : f.value;
        v_write(out, i, end - i, v_drop(result, dropout, i));
    }
}

static void run_activation(tg_device *device, tg_matrix out, tg_matrix x, tg_activation kind,
                           tg_dropout dropout, bool backward) {
    size_t count = tg_matrix_count(out);
#pragma omp parallel for num_threads(tg_cpu_threads(device, count))
    for (size_t first = 0; first < count; first += CHUNK) {
        size_t end = TG_MIN(first + CHUNK, count);
        /* The encoders' GELU is most of this work, so it gets loops free of the choices. */
        if (kind != TG_GELU || dropout.threshold)
            activate_span(out, x, kind, dropout, backward, first, end);
        else if (backward)
            activate_span(out, x, TG_GELU, (tg_dropout){0}, true, first, end);
        else
            activate_span(out, x, TG_GELU, (tg_dropout){0}, false, first, end);
    }
}

static void activate(tg_device *device, tg_matrix out, tg_matrix x, tg_activation kind,
                     tg_dropout dropout) {
    run_activation(device, out, x, kind, dropout, false);
}

static void activate_backward(tg_device *device, tg_matrix gradient, tg_matrix x,
                              tg_activation kind, tg_dropout dropout) {
    run_activation(device, gradient, x, kind, dropout, true);
}

static void softmax(tg_device *device, tg_matrix out, tg_matrix x) {
    size_t cols = x.cols;
    float *row = tg_cpu_scratch(device, (cols + LANES) * sizeof *row);
    for (size_t at = 0; row && at < tg_matrix_count(x); at += cols) {
        for (size_t c = 0; c < cols; c += LANES)
            v_put(row, c, v_read(x, at + c, cols - c));
        float factor = v_exponentiate(row, cols, 1);
        for (size_t c = 0; c < cols; c += LANES)
            v_write(out, at + c, cols - c, v_get(row, c) * factor);
    }
}

/* dx = p (dp - p . dp) */
static void softmax_backward(tg_device *device, tg_matrix gradient, tg_matrix out) {
    (void)device;
    size_t cols = out.cols;
    for (size_t at = 0; at < tg_matrix_count(out); at += cols) {
        vec sum = {0};
        for (size_t c = 0; c < cols; c += LANES)
            sum = v_fma(v_read(out, at + c, cols - c), v_read(gradient, at + c, cols - c), sum);
        float expected = v_sum(sum);
        for (size_t c = 0; c < cols; c += LANES)
            v_write(gradient, at + c, cols - c,
                    v_read(out, at + c, cols - c) *
                        (v_read(gradient, at + c, cols - c) - expected));
    }
}

void PER_ISA(tg_install_elementwise)(tg_kernels *kernels) {
    kernels->blend = blend;
    kernels->activate = activate;
    kernels->activate_backward = activate_backward;
    kernels->softmax = softmax;
    kernels->softmax_backward = softmax_backward;
}
