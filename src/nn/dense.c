/* Ops that move, multiply and add dense matrices. */
#include <assert.h>

#include "nn/node.h"
#include "nn/ops.h"
#include "nn/rounding.h"

tg_tensor *tg_constant(tg_tape *tape, tg_matrix value) {
    tg_node *node = tg_node_new(tape, sizeof *node, (tg_node){0}, value);
    return node ? &node->out : &tape->empty;
}

tg_tensor *tg_zeros(tg_tape *tape, size_t rows, size_t cols) {
    tg_matrix shape = {NULL, rows, cols, tape->device->compute};
    tg_node *node = tg_node_new(tape, sizeof *node, (tg_node){0}, shape);
    if (!node)
        return &tape->empty;
    TG_RUN(tape, zero, node->out.value.data, tg_matrix_bytes(shape));
    return &node->out;
}

tg_tensor *tg_input(tg_tape *tape, const float *host, size_t rows, size_t cols, tg_dtype type) {
    tg_node *node =
        tg_node_new(tape, sizeof *node, (tg_node){0}, (tg_matrix){NULL, rows, cols, type});
    if (!node)
        return &tape->empty;
    const void *floats = tg_node_upload(tape, node, host, rows * cols * sizeof *host);
    TG_RUN(tape, blend, node->out.value, 1, (tg_matrix){(void *)floats, rows, cols, TG_F32}, 0,
           (tg_matrix){0});
    return &node->out;
}

void tg_output(tg_tape *tape, tg_tensor *x, float *host) {
    tg_node *node = tg_node_new(tape, sizeof *node, (tg_node){0},
                                (tg_matrix){NULL, x->value.rows, x->value.cols, TG_F32});
    if (!node)
        return;
    TG_RUN(tape, blend, node->out.value, 1, x->value, 0, (tg_matrix){0});
    TG_RUN(tape, download, host, node->out.value.data, tg_matrix_bytes(node->out.value));
}

static unsigned accumulation(tg_tape *tape, tg_tensor *x) {
    return tg_open_gradient(tape, x) ? TG_ACCUMULATE : 0;
}

/* One of the three products of a layer with these weights. */
static void multiply(tg_tape *tape, const tg_tensor *weight, tg_matrix out, tg_matrix a,
                     tg_matrix b, const float *bias, unsigned flags) {
    assert(weight->integer || a.type == b.type);
    if (weight->integer)
        TG_RUN(tape, integer_product, out, a, b, bias, flags,
               flags & TG_TRANSPOSE_B ? weight->balance : NULL);
    else
        TG_RUN(tape, product, out, a, b, bias, flags);
}

static void linear_backward(tg_tape *tape, tg_node *node) {
    tg_tensor *x = node->inputs[0], *weight = node->inputs[1], *bias = node->inputs[2];
    tg_matrix dy = node->out.gradient;
    if (tg_wants_gradient(bias)) {
        float *sums = tg_summed_gradient(tape, bias);
        TG_RUN(tape, add_column_sums, sums, dy);
    }
    if (dy.type != x->value.type) {
        dy.type = x->value.type;
        dy.data = tg_node_buffer(tape, node, tg_matrix_bytes(dy));
        TG_RUN(tape, blend, dy, 1, node->out.gradient, 0, (tg_matrix){0});
    }
    if (tg_wants_gradient(weight)) {
        unsigned flags = accumulation(tape, weight) | TG_TRANSPOSE_A;
        multiply(tape, weight, weight->gradient, dy, x->value, NULL, flags);
    }
    if (tg_wants_gradient(x)) {
        unsigned flags = accumulation(tape, x);
        multiply(tape, weight, x->gradient, dy, weight->value, NULL, flags);
    }
}

static void set_balance(tg_tape *tape, tg_tensor *x, tg_tensor *weight) {
    size_t cols = x->value.cols, count = tg_matrix_count(x->value);
    const struct tg_node *mark = tape->newest;
    float *host;
    if (TG_NEW(host, count + tg_matrix_count(weight->value), &tape->device->error) != TG_OK)
        return;
    tg_output(tape, x, host);
    tg_output(tape, weight, host + count);
    tg_tape_sweep(tape, mark, NULL);
    tg_find_balance((tg_matrix){host, x->value.rows, cols},
                    (tg_matrix){host + count, weight->value.rows, cols}, weight->balance);
    weight->balance_due = false;
    free(host);
}

static tg_tensor *linear(tg_tape *tape, tg_tensor *x, tg_tensor *weight, tg_tensor *bias,
                         tg_dtype type, unsigned flags) {
    tg_node recipe = {.inputs = {x, weight, bias}, .backward = linear_backward};
    tg_node *node = tg_node_new(tape, sizeof *node, recipe,
                                (tg_matrix){NULL, x->value.rows, weight->value.rows, type});
    if (!node)
        return &tape->empty;
    assert(x->value.cols == weight->value.cols);
    if (node->out.wants_gradient)
        x->needed = true;
    if (weight->balance_due)
        set_balance(tape, x, weight);
    multiply(tape, weight, node->out.value, x->value, weight->value, bias ? bias->value.data : NULL,
             TG_TRANSPOSE_B | flags);
    return &node->out;
}

tg_tensor *tg_linear(tg_tape *tape, tg_tensor *x, tg_tensor *weight, tg_tensor *bias) {
    return linear(tape, x, weight, bias, x->value.type, 0);
}

tg_tensor *tg_logits(tg_tape *tape, tg_tensor *x, tg_tensor *weight, tg_tensor *bias) {
    return linear(tape, x, weight, bias, TG_F32, 0);
}

tg_tensor *tg_activated_linear(tg_tape *tape, tg_tensor *x, tg_tensor *weight, tg_tensor *bias,
                               tg_activation kind, float dropout) {
    if (!tape->training && weight->integer && kind == TG_GELU)
        return linear(tape, x, weight, bias, x->value.type, TG_THEN_GELU);
    return tg_activate(tape, tg_linear(tape, x, weight, bias), kind, dropout);
}

typedef struct {
    tg_node node;
    float factors[2];
} blend_node;

static void blend_backward(tg_tape *tape, tg_node *node) {
    for (size_t i = 0; i < 2; i++) {
        tg_tensor *x = node->inputs[i];
        if (!tg_wants_gradient(x))
            continue;
        tg_matrix earlier = tg_open_gradient(tape, x) ? x->gradient : (tg_matrix){0};
        TG_RUN(tape, blend, x->gradient, ((blend_node *)node)->factors[i], node->out.gradient, 1,
               earlier);
    }
}

tg_tensor *tg_blend(tg_tape *tape, float a, tg_tensor *x, float b, tg_tensor *y) {
    tg_node recipe = {.inputs = {x, y}, .backward = blend_backward};
    blend_node *op = tg_node_new(tape, sizeof *op, recipe, tg_matrix_like(x->value));
    if (!op)
        return &tape->empty;
    assert(x->value.rows == y->value.rows && x->value.cols == y->value.cols);
    op->factors[0] = a;
    op->factors[1] = b;
    TG_RUN(tape, blend, op->node.out.value, a, x->value, b, y->value);
    return &op->node.out;
}
