#include <assert.h>

#include "nn/node.h"

void *tg_tape_allocate(tg_tape *tape, size_t count, size_t item_size) {
    void *memory = tg_tape_ok(tape) ? tg_arena_allocate(&tape->host, count, item_size) : NULL;
    if (!memory)
        tg_device_fail(tape->device, TG_ERROR_MEMORY, "out of memory");
    return memory;
}

tg_csr *tg_tape_csr(tg_tape *tape, size_t rows, size_t cols, size_t entries) {
    tg_csr parts = {rows, cols, tg_tape_allocate(tape, rows + 1, sizeof(size_t)),
                    tg_tape_allocate(tape, entries, sizeof(int32_t)),
                    tg_tape_allocate(tape, entries, sizeof(float))};
    tg_csr *matrix = tg_tape_allocate(tape, 1, sizeof *matrix);
    if (matrix)
        *matrix = parts;
    return matrix;
}

static void *take(tg_tape *tape, size_t bytes) {
    return tg_tape_ok(tape) ? tg_pool_take(&tape->pool, tape->device, bytes) : NULL;
}

static void release(tg_tape *tape, void **memory) {
    tg_pool_return(&tape->pool, *memory);
    *memory = NULL;
}

void *tg_node_new(tg_tape *tape, size_t size, tg_node recipe, tg_matrix output) {
    tg_node *node = tg_tape_allocate(tape, 1, size);
    if (!node)
        return NULL;
    *node = recipe;
    node->older = tape->newest;
    tape->newest = node;
    node->borrowed = output.data != NULL;
    node->out.value = output;
    if (!node->borrowed)
        node->out.value.data = take(tape, tg_matrix_bytes(output));
    for (size_t i = 0; i < TG_NODE_INPUTS; i++)
        node->out.wants_gradient |= tape->training && tg_wants_gradient(node->inputs[i]);
    return tg_tape_ok(tape) ? node : NULL;
}

void *tg_node_buffer(tg_tape *tape, tg_node *node, size_t bytes) {
    assert(node->buffer_count < TG_NODE_BUFFERS);
    return node->buffers[node->buffer_count++] = take(tape, bytes);
}

const void *tg_node_upload(tg_tape *tape, tg_node *node, const void *host, size_t bytes) {
    if (tape->device->host_visible)
        return host;
    void *memory = tg_node_buffer(tape, node, bytes);
    TG_RUN(tape, upload, memory, host, bytes);
    return memory;
}

tg_step_sums *tg_tape_sums(tg_tape *tape) {
    if (!tape->sums && tg_tape_ok(tape))
        tape->sums = tape->device->kernels.allocate(tape->device, sizeof *tape->sums);
    return tape->sums;
}

tg_dropout tg_tape_dropout(tg_tape *tape, float rate) {
    if (!tape->training || rate <= 0)
        return (tg_dropout){0};
    return (tg_dropout){(uint32_t)tg_random_next(&tape->random), (uint32_t)(rate * 0x1p32),
                        1 / (1 - rate)};
}

tg_matrix tg_new_gradient(tg_tape *tape, tg_matrix like) {
    like.data = take(tape, tg_matrix_bytes(like));
    return like;
}

tg_matrix tg_take_gradient(tg_node *node) {
    tg_matrix gradient = node->out.gradient;
    node->out.gradient.data = NULL;
    return gradient;
}

bool tg_open_gradient(tg_tape *tape, tg_tensor *x) {
    if (!x->gradient.data)
        x->gradient = tg_new_gradient(tape, x->value);
    bool had_gradient = x->has_gradient || x->touched;
    x->has_gradient = true;
    return had_gradient;
}

void *tg_summed_gradient(tg_tape *tape, tg_tensor *x) {
    if (!tg_open_gradient(tape, x))
        TG_RUN(tape, zero, x->gradient.data, tg_matrix_bytes(x->gradient));
    return x->gradient.data;
}

void tg_give_gradient(tg_tape *tape, tg_tensor *x, tg_matrix gradient) {
    if (tg_wants_gradient(x) && !x->gradient.data && gradient.type == x->value.type) {
        x->gradient = gradient;
        x->has_gradient = true;
        return;
    }
    if (tg_wants_gradient(x)) {
        tg_matrix earlier = tg_open_gradient(tape, x) ? x->gradient : (tg_matrix){0};
        TG_RUN(tape, blend, x->gradient, 1, gradient, 1, earlier);
    }
    release(tape, &gradient.data);
}

static void release_node(tg_tape *tape, tg_node *node) {
    if (!node->borrowed)
        release(tape, &node->out.value.data);
    release(tape, &node->out.gradient.data);
    while (node->buffer_count)
        release(tape, &node->buffers[--node->buffer_count]);
}

tg_tensor *tg_tape_sweep(tg_tape *tape, const tg_node *mark, tg_tensor *survivor) {
    for (tg_node *node = tape->newest; node != mark; node = node->older)
        if (&node->out != survivor && !node->out.needed && !node->borrowed)
            release(tape, &node->out.value.data);
    return survivor;
}

void tg_tape_backward(tg_tape *tape) {
    for (tg_node *node = tape->newest; node && tg_tape_ok(tape); node = node->older) {
        if (node->out.has_gradient)
            node->backward(tape, node);
        release_node(tape, node);
    }
}

tg_status tg_tape_finish(tg_tape *tape, tg_error *error) {
    for (; tape->newest; tape->newest = tape->newest->older)
        release_node(tape, tape->newest);
    tg_arena_free(&tape->host);
    return tg_device_check(tape->device, error);
}

void tg_tape_free(tg_tape *tape) {
    tg_arena_free(&tape->host);
    tg_pool_free(&tape->pool, tape->device);
    if (tape->sums)
        tape->device->kernels.release(tape->device, tape->sums, sizeof *tape->sums);
}
