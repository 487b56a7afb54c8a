/* Blending, activations and softmax. */
#include "kernel/simd/vector.h"

#include "kernel/formulas.h"

enum { CHUNK = 4096, STRETCH = ABREAST * LANES };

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

INLINE void activate_span(tg_matrix out, tg_matrix x, tg_activation kind, tg_dropout dropout,
                          bool backward, size_t first, size_t end) {
    size_t i = first;
    for (; i + STRETCH <= end; i += STRETCH) {
        vec results[ABREAST];
        FOR_ABREAST (k) {
            curve f = evaluate(kind, v_read(x, i + k * LANES, LANES));
            results[k] = backward ? f.slope * v_read(out, i + k * LANES, LANES) : f.value;
        }
        FOR_ABREAST (k)
            v_write(out, i + k * LANES, LANES, v_drop(results[k], dropout, i + k * LANES));
    }
    for (; i < end; i += LANES) {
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
        tg_matrix to = out;
        if (kind != TG_GELU || dropout.threshold || out.type != x.type)
            activate_span(out, x, kind, dropout, backward, first, end);
        else if (backward)
            WITH_CONSTANT_TYPE(to, activate_span(to, v_typed(x, to.type), TG_GELU, (tg_dropout){0},
                                                 true, first, end));
        else
            WITH_CONSTANT_TYPE(to, activate_span(to, v_typed(x, to.type), TG_GELU, (tg_dropout){0},
                                                 false, first, end));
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
