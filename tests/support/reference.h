/* Plain kernels that accumulate in double: the oracle for every back end. */
#pragma once

#include "kernel/kernel.h"

/* A device that stores its activations in `compute`, so that it rounds where the tested one does.
 */
tg_device *open_reference_device(tg_dtype compute);

double matrix_get(tg_matrix matrix, size_t index);
void matrix_set(tg_matrix matrix, size_t index, double value);
/* 0, or the scale of a kept element. */
double dropout_factor(tg_dropout dropout, size_t index);

void reference_attend(tg_device *device, tg_matrix out, const tg_attention *in);
void reference_attend_backward(tg_device *device, tg_matrix d_qkv, tg_matrix d_positions,
                               float *d_biases, tg_matrix d_out, const tg_attention *in);
void install_reference_decoding(tg_kernels *kernels);
