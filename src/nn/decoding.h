/* The ops of a translator. They have no backward pass, so the tape must not be training. */
#pragma once

#include "nn/tape.h"

/* gain * x / sqrt(mean(x^2) + epsilon) for each row, in the device's compute type. */
tg_tensor *tg_rms_norm(tg_tape *tape, tg_tensor *x, tg_tensor *gain, float epsilon);

/* gelu(x) y, with GELU in its tanh form. */
tg_tensor *tg_gate(tg_tape *tape, tg_tensor *x, tg_tensor *y);

/* Keys and values, a row for each token. */
typedef struct {
    tg_matrix keys, values;
} tg_memory;

/* See tg_cached_attention. `ranges` is host memory; `biases` may have no data. */
tg_tensor *tg_attend_cached(tg_tape *tape, tg_tensor *queries, tg_memory memory,
                            const tg_key_range *ranges, size_t heads, tg_matrix biases);

/* Draws a column for each row, as the kernel `sample` does. `draws` and `chosen` are host memory.
 */
void tg_sample(tg_tape *tape, tg_tensor *logits, float temperature, const float *draws,
               int32_t *chosen);
