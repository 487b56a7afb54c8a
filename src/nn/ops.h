/* The ops that models are written in. Tensors are matrices with one row per token, text or node.
 * Host memory passed to an op must last until tg_tape_finish. */
#pragma once

#include "nn/tape.h"

/* ---- dense.c ---- */

/* Device memory as a tensor with no gradient. */
tg_tensor *tg_constant(tg_tape *tape, tg_matrix value);
tg_tensor *tg_zeros(tg_tape *tape, size_t rows, size_t cols);
/* Host floats as a tensor of `type`. */
tg_tensor *tg_input(tg_tape *tape, const float *host, size_t rows, size_t cols, tg_dtype type);
/* Copies x to host floats. */
void tg_output(tg_tape *tape, tg_tensor *x, float *host);

/* x weight^T + bias, with weight [out, in] and an optional bias [1, out]. */
tg_tensor *tg_linear(tg_tape *tape, tg_tensor *x, tg_tensor *weight, tg_tensor *bias);
/* The same with an f32 result, for scores. */
tg_tensor *tg_logits(tg_tape *tape, tg_tensor *x, tg_tensor *weight, tg_tensor *bias);
/* tg_activate of tg_linear, in one pass where that is possible. */
tg_tensor *tg_activated_linear(tg_tape *tape, tg_tensor *x, tg_tensor *weight, tg_tensor *bias,
                               tg_activation kind, float dropout);
/* a x + b y */
tg_tensor *tg_blend(tg_tape *tape, float a, tg_tensor *x, float b, tg_tensor *y);

/* ---- activation.c ---- */

/* dropout(f(x)) */
tg_tensor *tg_activate(tg_tape *tape, tg_tensor *x, tg_activation kind, float dropout);
tg_tensor *tg_drop(tg_tape *tape, tg_tensor *x, float dropout);
tg_tensor *tg_softmax(tg_tape *tape, tg_tensor *x);

/* ---- norm.c ---- */

typedef struct {
    tg_tensor *gain, *bias; /* [1, cols] */
    float epsilon;
} tg_norm_weights;

/* layer_norm(residual + dropout(x)); the residual is optional. */
tg_tensor *tg_layer_norm(tg_tape *tape, tg_tensor *x, float dropout, tg_tensor *residual,
                         const tg_norm_weights *weights);

/* ---- attention.c ---- */

/* Sequences laid end to end. Filler rows after them round the row count up to one of few sizes, so
 * that products can be reused; no result reads them. */
typedef struct {
    size_t sequences, longest, rows;
    const size_t *start; /* [sequences + 1], from 0 */
} tg_packing;

/* How attention tells where a key lies; see tg_attention. */
typedef struct {
    tg_tensor *positions, *biases; /* only for XLNet */
    const tg_tensor *offsets;      /* only for MPNet; they get no gradient */
} tg_relative_terms;

tg_tensor *tg_attend(tg_tape *tape, tg_tensor *qkv, const tg_packing *packing, size_t heads,
                     float dropout, tg_relative_terms terms);

/* ---- sparse.c ---- */

/* weights x: each output row is a weighted sum of x's rows. A NULL `weights` stands for a failure
 * that the tape already holds. */
tg_tensor *tg_combine(tg_tape *tape, const tg_csr *weights, tg_tensor *x);
/* The same for a symmetric matrix, which is its own transpose. */
tg_tensor *tg_propagate(tg_tape *tape, const tg_csr *symmetric, tg_tensor *x);
/* x's rows indices[0 .. count), or first .. first + count. A row that x lacks is zero. */
tg_tensor *tg_gather(tg_tape *tape, tg_tensor *x, const size_t *indices, size_t count);
tg_tensor *tg_slice(tg_tape *tape, tg_tensor *x, size_t first, size_t count);
/* One row, `count` times. */
tg_tensor *tg_repeat(tg_tape *tape, tg_tensor *row, size_t count);
/* Writes x's row r into row indices[r] of `store`, or row r if there are no indices. They are
 * distinct. */
void tg_scatter(tg_tape *tape, tg_matrix store, const size_t *indices, tg_tensor *x);

/* ---- loss.c: each adds weight * (its sum over rows) to the step's loss ---- */

/* Probabilities and targets are f32; see tg_loss for `independent`. */
void tg_cross_entropy(tg_tape *tape, tg_tensor *p, tg_tensor *target, float weight,
                      bool independent);
void tg_jensen_shannon(tg_tape *tape, tg_tensor *p, tg_tensor *q, float weight, bool independent);
