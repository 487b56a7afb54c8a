/* Kernels in which each thread works on one pack alone. */
#include "kernel/cuda/lanes.cuh"

#include "kernel/formulas.h"

static tg_grid grid_of_packs(tg_matrix x) {
    return grid_of_threads(packs_in(tg_matrix_count(x)));
}

INLINE visit own_pack(tg_matrix x) {
    size_t at = thread_number() * PACK;
    return {at, remaining(tg_matrix_count(x), at)};
}

static __global__ void blend_packs(tg_matrix out, float a, tg_matrix x, float b, tg_matrix y) {
    auto [at, left] = own_pack(out);
    pack sum = read_pack(x, at, left), other = read_pack(y, at, left);
    EACH (e, PACK)
        sum.at[e] = a * sum.at[e] + b * other.at[e];
    write_pack(out, at, left, sum);
}

static void blend(tg_device *device, tg_matrix out, float a, tg_matrix x, float b, tg_matrix y) {
    launch(device, grid_of_packs(out), blend_packs, out, a, x, b, y);
}

static __global__ void activate_packs(tg_matrix out, tg_matrix x, tg_activation kind,
                                      tg_dropout dropout) {
    auto [at, left] = own_pack(out);
    pack values = read_pack(x, at, left);
    for (float &value : values.at)
        value = evaluate(kind, value).value;
    write_pack(out, at, left, drop(values, dropout, at));
}

static void activate(tg_device *device, tg_matrix out, tg_matrix x, tg_activation kind,
                     tg_dropout dropout) {
    launch(device, grid_of_packs(out), activate_packs, out, x, kind, dropout);
}

static __global__ void activate_packs_backward(tg_matrix gradient, tg_matrix x, tg_activation kind,
                                               tg_dropout dropout) {
    auto [at, left] = own_pack(gradient);
    pack slopes = read_pack(gradient, at, left), inputs = read_pack(x, at, left);
    EACH (e, PACK)
        slopes.at[e] *= evaluate(kind, inputs.at[e]).slope;
    write_pack(gradient, at, left, drop(slopes, dropout, at));
}

static void activate_backward(tg_device *device, tg_matrix gradient, tg_matrix x,
                              tg_activation kind, tg_dropout dropout) {
    launch(device, grid_of_packs(gradient), activate_packs_backward, gradient, x, kind, dropout);
}

static __global__ void gate_packs(tg_matrix out, tg_matrix x, tg_matrix y) {
    auto [at, left] = own_pack(out);
    pack gates = read_pack(x, at, left), values = read_pack(y, at, left);
    EACH (e, PACK)
        values.at[e] *= tanh_gelu(gates.at[e]);
    write_pack(out, at, left, values);
}

static void gate(tg_device *device, tg_matrix out, tg_matrix x, tg_matrix y) {
    launch(device, grid_of_packs(out), gate_packs, out, x, y);
}

static __global__ void adam_packs(tg_adam_state state, tg_adam_step step) {
    if (thread_number() >= visit_count(state))
        return;
    auto [at, left] = nth_visit(state, thread_number());
    pack w = read_pack(state.master, at, left), g = read_pack(state.gradient, at, left);
    pack m = read_pack(state.first, at, left), v = read_pack(state.second, at, left);
    EACH (e, PACK)
        adam_formula(step, g.at[e], &w.at[e], &m.at[e], &v.at[e]);
    write_pack(state.first, at, left, m);
    write_pack(state.second, at, left, v);
    write_pack(state.master, at, left, w);
    write_pack(state.rounded, at, left, w);
    if (state.rows)
        write_pack(state.gradient, at, left, {});
}

static void adam(tg_device *device, const tg_adam_state *state, const tg_adam_step *step) {
    launch(device, grid_of_threads(visit_count(*state)), adam_packs, *state, *step);
}

void tg_gpu_install_elementwise(tg_kernels *kernels) {
    kernels->blend = blend;
    kernels->activate = activate;
    kernels->activate_backward = activate_backward;
    kernels->gate = gate;
    kernels->adam = adam;
}
