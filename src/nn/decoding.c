#include "nn/decoding.h"

#include <assert.h>

#include "nn/node.h"

static tg_node *forward_node(tg_tape *tape, size_t rows, size_t cols, tg_dtype type) {
    assert(!tape->training);
    return tg_node_new(tape, sizeof(tg_node), (tg_node){0}, (tg_matrix){NULL, rows, cols, type});
}

static tg_node *node_shaped_as(tg_tape *tape, const tg_tensor *x) {
    return forward_node(tape, x->value.rows, x->value.cols, tape->device->compute);
}

tg_tensor *tg_rms_norm(tg_tape *tape, tg_tensor *x, tg_tensor *gain, float epsilon) {
    tg_node *node = node_shaped_as(tape, x);
    if (!node)
        return &tape->empty;
    assert(x->value.cols == gain->value.cols);
    tg_norm norm = {.gain = gain->value.data, .epsilon = epsilon, .uncentred = true};
    TG_RUN(tape, norm, node->out.value, x->value, (tg_matrix){0}, &norm);
    return &node->out;
}

tg_tensor *tg_gate(tg_tape *tape, tg_tensor *x, tg_tensor *y) {
    tg_node *node = node_shaped_as(tape, x);
    if (!node)
        return &tape->empty;
    assert(x->value.rows == y->value.rows && x->value.cols == y->value.cols);
    TG_RUN(tape, gate, node->out.value, x->value, y->value);
    return &node->out;
}

tg_tensor *tg_attend_cached(tg_tape *tape, tg_tensor *queries, tg_memory memory,
                            const tg_key_range *ranges, size_t heads, tg_matrix biases) {
    tg_node *node = node_shaped_as(tape, queries);
    if (!node)
        return &tape->empty;
    size_t rows = queries->value.rows;
    assert(queries->value.cols == memory.keys.cols && memory.keys.cols % heads == 0);
    tg_cached_attention attention = {
        .heads = heads,
        .ranges = tg_node_upload(tape, node, ranges, rows * sizeof *ranges),
        .queries = queries->value,
        .keys = memory.keys,
        .values = memory.values,
        .biases = biases,
    };
    for (size_t r = 0; r < rows; r++) {
        assert(ranges[r].count > 0 && ranges[r].first + ranges[r].count <= memory.keys.rows);
        attention.longest = TG_MAX(attention.longest, ranges[r].count);
    }
    TG_RUN(tape, attend_cached, node->out.value, &attention);
    return &node->out;
}

void tg_sample(tg_tape *tape, tg_tensor *logits, float temperature, const float *draws,
               int32_t *chosen) {
    size_t rows = logits->value.rows;
    tg_node *node = forward_node(tape, rows, 1, TG_I32);
    if (!node)
        return;
    const float *uploaded = tg_node_upload(tape, node, draws, rows * sizeof *draws);
    TG_RUN(tape, sample, node->out.value.data, logits->value, temperature, uploaded);
    TG_RUN(tape, download, chosen, node->out.value.data, rows * sizeof *chosen);
}
