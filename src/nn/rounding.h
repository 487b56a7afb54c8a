/* Weights in 8 bits, on the host.
 *
 * A few input channels of a transformer are far larger than the rest, and would set the scale of
 * every row. So channel c of a layer's input is multiplied by balance[c], and its weights are
 * divided by it (Xiao et al. 2023, SmoothQuant). */
#pragma once

#include "kernel/kernel.h"

/* An array of weights. In 8 bits, element (r, c) is scales[r] * values(r, c) * balance[c]. */
typedef struct {
    tg_matrix values; /* no data if there is no such array */
    float *scales;    /* only with TG_I8 values */
    float *balance;   /* optional */
} tg_stored;

/* Fills balance[cols] from some inputs and the weights, both with `cols` columns of f32. */
void tg_find_balance(tg_matrix inputs, tg_matrix weights, float *balance);

/* Fills the values and scales of `out`. With `multiplied`, they obey TG_MOST_STEPS in pairs. */
void tg_round_to_bytes(tg_stored out, tg_matrix floats, bool multiplied);

void tg_widen_bytes(float *out, tg_stored bytes);
