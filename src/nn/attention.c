#include <assert.h>

#include "nn/node.h"
#include "nn/ops.h"

enum { QKV, POSITIONS, BIASES };

typedef struct {
    tg_node node;
    tg_attention attention;
} attention_node;

static void attention_backward(tg_tape *tape, tg_node *node) {
    const tg_attention *attention = &((attention_node *)node)->attention;
    tg_matrix d_qkv = tg_new_gradient(tape, attention->qkv), d_positions = {0};
    float *d_biases = NULL;
    if (attention->biases) {
        d_positions = tg_new_gradient(tape, attention->positions);
        d_biases = tg_summed_gradient(tape, node->inputs[BIASES]);
    }
    TG_RUN(tape, attend_backward, d_qkv, d_positions, d_biases, node->out.gradient, attention);
    tg_give_gradient(tape, node->inputs[QKV], d_qkv);
    tg_give_gradient(tape, node->inputs[POSITIONS], d_positions);
}

tg_tensor *tg_attend(tg_tape *tape, tg_tensor *qkv, const tg_packing *packing, size_t heads,
                     float dropout, tg_relative_terms terms) {
    tg_tensor *positions = terms.positions, *biases = terms.biases;
    tg_node recipe = {.inputs = {qkv, positions, biases}, .backward = attention_backward};
    tg_matrix out = {NULL, qkv->value.rows, qkv->value.cols / 3, qkv->value.type};
    attention_node *op = tg_node_new(tape, sizeof *op, recipe, out);
    if (!op)
        return &tape->empty;
    assert(out.rows == packing->rows && out.cols % heads == 0);
    assert(!positions || positions->value.rows >= 2 * packing->longest);
    assert(!terms.offsets || terms.offsets->value.cols >= 2 * packing->longest);
    op->attention = (tg_attention){
        .sequences = packing->sequences,
        .longest = packing->longest,
        .heads = heads,
        .tokens = packing->start[packing->sequences],
        .start = tg_node_upload(tape, &op->node, packing->start,
                                (packing->sequences + 1) * sizeof *packing->start),
        .qkv = qkv->value,
        .offsets = terms.offsets ? terms.offsets->value : (tg_matrix){0},
        .dropout = tg_tape_dropout(tape, dropout),
    };
    qkv->needed |= op->node.out.wants_gradient;
    if (positions) {
        op->attention.positions = positions->value;
        op->attention.biases = biases->value.data;
        positions->needed |= op->node.out.wants_gradient;
    }
    TG_RUN(tape, attend, op->node.out.value, &op->attention);
    return &op->node.out;
}
