/* The weights that every model is built from. */
#pragma once

#include <math.h>

#include "nn/ops.h"
#include "nn/parameters.h"

typedef struct {
    tg_tensor *weight, *bias; /* [out, in]; [1, out] or NULL */
} tg_dense;

/* NAME.weight and NAME.bias, which start uniform in +-1/sqrt(in) and at zero. */
static inline tg_dense tg_declare_layer(tg_parameters *set, tg_role role, const tg_group *group,
                                        const char *name, size_t in, size_t out, bool biased) {
    tg_parameter_spec weight = {role, out, in, 0, 1 / sqrtf((float)in), group};
    tg_dense dense = {tg_declare(set, weight, "%s.weight", name), NULL};
    if (biased)
        dense.bias =
            tg_declare(set, (tg_parameter_spec){TG_VECTOR, 1, out, 0, 0, group}, "%s.bias", name);
    return dense;
}

#define tg_declare_dense(set, ...) tg_declare_layer(set, TG_DENSE, __VA_ARGS__)
#define tg_declare_bulk(set, ...) tg_declare_layer(set, TG_BULK, __VA_ARGS__)

static inline tg_norm_weights tg_declare_norm(tg_parameters *set, const tg_group *group,
                                              const char *name, size_t width, float epsilon) {
    tg_tensor *gain =
        tg_declare(set, (tg_parameter_spec){TG_VECTOR, 1, width, 1, 0, group}, "%s.gain", name);
    tg_tensor *bias =
        tg_declare(set, (tg_parameter_spec){TG_VECTOR, 1, width, 0, 0, group}, "%s.bias", name);
    return (tg_norm_weights){gain, bias, epsilon};
}

static inline tg_tensor *tg_apply(tg_tape *tape, tg_dense dense, tg_tensor *x) {
    return tg_linear(tape, x, dense.weight, dense.bias);
}
