#include "nn/adam.h"

#include <math.h>

#include "nn/node.h"

static const double beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8;

static tg_adam_state state_of(tg_tape *tape, const tg_parameter *p) {
    tg_adam_state state = {p->master, p->tensor.gradient, p->first, p->second};
    if (p->tensor.value.data != p->master.data)
        state.rounded = p->tensor.value;
    if (p->tensor.touched) {
        tg_node *holder = tg_node_new(tape, sizeof *holder, (tg_node){0}, p->master);
        state.row_count = p->touched.count;
        if (holder)
            state.rows =
                tg_node_upload(tape, holder, p->touched.rows, state.row_count * sizeof *state.rows);
    }
    return state;
}

/* The only time in a step that the host waits for the device. */
static tg_step_sums take_sums(tg_tape *tape, const tg_parameters *set) {
    tg_step_sums *on_device = tg_tape_sums(tape), sums = {0};
    for (const tg_parameter *p = set->first; p; p = p->next)
        if (p->tensor.has_gradient) {
            tg_adam_state state = state_of(tape, p);
            TG_RUN(tape, add_gradient_squares, &on_device->gradient_squares, &state);
        }
    TG_RUN(tape, download, &sums, on_device, sizeof sums);
    TG_RUN(tape, zero, on_device, sizeof sums);
    return sums;
}

static void update(tg_tape *tape, tg_parameter *p, float rate_scale, float gradient_scale) {
    const tg_group *group = p->spec.group;
    double rate = group->rate * rate_scale, steps = (double)++p->steps;
    tg_adam_state state = state_of(tape, p);
    tg_adam_step step = {
        .gradient_scale = gradient_scale,
        .l2 = group->l2,
        .beta1 = (float)beta1,
        .beta2 = (float)beta2,
        .shrink = (float)(1 - rate * (tg_is_multiplied(p->spec.role) ? group->decay : 0)),
        .step = (float)(rate / (1 - pow(beta1, steps))),
        .second_scale = (float)(1 / (1 - pow(beta2, steps))),
        .epsilon = (float)epsilon,
    };
    TG_RUN(tape, adam, &state, &step);
    p->tensor.has_gradient = false;
    while (p->touched.count)
        p->touched.marked[p->touched.rows[--p->touched.count]] = false;
}

tg_status tg_adam_update(tg_tape *tape, tg_parameters *set, float rate_scale, float clip,
                         double *loss, tg_error *error) {
    tg_step_sums sums = take_sums(tape, set);
    float norm = sqrtf(sums.gradient_squares);
    *loss = sums.loss;
    if (!isfinite(norm))
        tg_device_fail(tape->device, TG_ERROR_NUMERIC,
                       "training diverged: the gradients are not finite; lower the learning rates");
    for (tg_parameter *p = set->first; p && tg_tape_ok(tape); p = p->next)
        if (p->tensor.has_gradient)
            update(tape, p, rate_scale, clip > 0 && norm > clip ? clip / norm : 1);
    return tg_tape_finish(tape, error);
}
