/* The optimiser's two passes. Both are bound by memory, so each array is visited once. */
#include "kernel/simd/vector.h"

#include "kernel/formulas.h"

enum { CHUNK = 4096 };

typedef struct {
    size_t first, end;
} span;

/* The work comes in pieces: the listed rows, or else chunks of the whole. */
static size_t piece_count(const tg_adam_state *state) {
    return state->rows ? state->row_count : TG_CEIL_DIV(tg_matrix_count(state->master), CHUNK);
}

static span piece(const tg_adam_state *state, size_t index) {
    size_t size = state->rows ? state->master.cols : CHUNK;
    size_t first = size * (state->rows ? (size_t)state->rows[index] : index);
    return (span){first, TG_MIN(first + size, tg_matrix_count(state->master))};
}

static float sum_squares(tg_matrix values, span s) {
    vec sum = {0};
    for (size_t i = s.first; i < s.end; i += LANES) {
        vec g = v_read(values, i, s.end - i);
        sum = v_fma(g, g, sum);
    }
    return v_sum(sum);
}

static void add_gradient_squares(tg_device *device, float *total, const tg_adam_state *state) {
    size_t pieces = piece_count(state);
    float *partials = tg_cpu_scratch(device, pieces * sizeof *partials);
    if (!partials)
        return;
#pragma omp parallel for num_threads(tg_cpu_threads(device, pieces *CHUNK))
    for (size_t p = 0; p < pieces; p++)
        partials[p] = sum_squares(state->gradient, piece(state, p));
    double sum = *total;
    for (size_t p = 0; p < pieces; p++)
        sum += partials[p];
    *total = (float)sum;
}

static void update(tg_adam_state state, tg_adam_step step, span s) {
    for (size_t i = s.first; i < s.end; i += LANES) {
        size_t left = s.end - i;
        vec w = v_load(state.master.data, TG_F32, i, left);
        vec m = v_read(state.first, i, left), v = v_read(state.second, i, left);
        adam_formula(step, v_read(state.gradient, i, left), &w, &m, &v);
        v_write(state.first, i, left, m);
        v_write(state.second, i, left, v);
        v_store(state.master.data, TG_F32, i, left, w);
        if (state.rounded.data)
            v_write(state.rounded, i, left, w);
        if (state.rows)
            v_write(state.gradient, i, left, v_all(0));
    }
}

static void adam(tg_device *device, const tg_adam_state *state, const tg_adam_step *step) {
    size_t pieces = piece_count(state);
#pragma omp parallel for num_threads(tg_cpu_threads(device, pieces *CHUNK))
    for (size_t p = 0; p < pieces; p++)
        update(*state, *step, piece(state, p));
}

void PER_ISA(tg_install_adam)(tg_kernels *kernels) {
    kernels->add_gradient_squares = add_gradient_squares;
    kernels->adam = adam;
}
