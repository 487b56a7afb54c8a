#include <assert.h>

#include "nn/node.h"
#include "nn/ops.h"

enum { X, RESIDUAL, GAIN, BIAS };

typedef struct {
    tg_node node;
    tg_norm norm;
} norm_node;

static void norm_backward(tg_tape *tape, tg_node *node) {
    tg_matrix gradient = tg_take_gradient(node), d_x = tg_new_gradient(tape, gradient);
    float *d_gain = tg_summed_gradient(tape, node->inputs[GAIN]);
    float *d_bias = tg_summed_gradient(tape, node->inputs[BIAS]);
    TG_RUN(tape, norm_backward, gradient, d_x, d_gain, d_bias, &((norm_node *)node)->norm);
    tg_give_gradient(tape, node->inputs[X], d_x);
    tg_give_gradient(tape, node->inputs[RESIDUAL], gradient);
}

tg_tensor *tg_layer_norm(tg_tape *tape, tg_tensor *x, float dropout, tg_tensor *residual,
                         const tg_norm_weights *weights) {
    tg_node recipe = {.inputs = {x, residual, weights->gain, weights->bias},
                      .backward = norm_backward};
    norm_node *op = tg_node_new(tape, sizeof *op, recipe, tg_matrix_like(x->value));
    if (!op)
        return &tape->empty;
    assert(x->value.cols == weights->gain->value.cols);
    op->norm = (tg_norm){weights->gain->value.data, weights->bias->value.data, weights->epsilon,
                         tg_tape_dropout(tape, dropout)};
    if (op->node.out.wants_gradient) {
        op->norm.normalised = x->value;
        op->norm.normalised.data = tg_node_buffer(tape, &op->node, tg_matrix_bytes(x->value));
        op->norm.inverse_spread = tg_node_buffer(tape, &op->node, x->value.rows * sizeof(float));
    }
    TG_RUN(tape, norm, op->node.out.value, x->value, residual ? residual->value : (tg_matrix){0},
           &op->norm);
    return &op->node.out;
}
