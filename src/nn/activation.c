/* Activations, dropout and softmax. */
#include "nn/node.h"
#include "nn/ops.h"

typedef struct {
    tg_node node;
    tg_activation kind;
    tg_dropout dropout;
} activation_node;

static void activation_backward(tg_tape *tape, tg_node *node) {
    const activation_node *op = (activation_node *)node;
    tg_matrix gradient = tg_take_gradient(node);
    TG_RUN(tape, activate_backward, gradient, node->inputs[0]->value, op->kind, op->dropout);
    tg_give_gradient(tape, node->inputs[0], gradient);
}

tg_tensor *tg_activate(tg_tape *tape, tg_tensor *x, tg_activation kind, float dropout) {
    tg_node recipe = {.inputs = {x}, .backward = activation_backward};
    activation_node *op = tg_node_new(tape, sizeof *op, recipe, tg_matrix_like(x->value));
    if (!op)
        return &tape->empty;
    op->kind = kind;
    op->dropout = tg_tape_dropout(tape, dropout);
    if (op->node.out.wants_gradient)
        x->needed = true;
    TG_RUN(tape, activate, op->node.out.value, x->value, kind, op->dropout);
    return &op->node.out;
}

tg_tensor *tg_drop(tg_tape *tape, tg_tensor *x, float dropout) {
    return tape->training && dropout > 0 ? tg_activate(tape, x, TG_IDENTITY, dropout) : x;
}

static void softmax_backward(tg_tape *tape, tg_node *node) {
    tg_matrix gradient = tg_take_gradient(node);
    TG_RUN(tape, softmax_backward, gradient, node->out.value);
    tg_give_gradient(tape, node->inputs[0], gradient);
}

tg_tensor *tg_softmax(tg_tape *tape, tg_tensor *x) {
    tg_node recipe = {.inputs = {x}, .backward = softmax_backward};
    tg_node *node = tg_node_new(tape, sizeof *node, recipe, tg_matrix_like(x->value));
    if (!node)
        return &tape->empty;
    node->out.needed = node->out.wants_gradient;
    TG_RUN(tape, softmax, node->out.value, x->value);
    return &node->out;
}
