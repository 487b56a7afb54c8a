/* What an op needs in order to put itself on the tape. */
#pragma once

#include "nn/tape.h"

enum { TG_NODE_INPUTS = 4, TG_NODE_BUFFERS = 8 };

typedef struct tg_node tg_node;

/* An op that saves more embeds this as the first field of its own structure. */
struct tg_node {
    tg_tensor out;
    tg_tensor *inputs[TG_NODE_INPUTS]; /* unused or optional ones are NULL */
    void (*backward)(tg_tape *, tg_node *);
    void *buffers[TG_NODE_BUFFERS]; /* released with the node */
    size_t buffer_count;
    bool borrowed; /* out.value is not the pool's */
    tg_node *older;
};

/* A node of `size` bytes with the given inputs and backward pass, and an output of this shape,
 * which is allocated unless it has data. NULL if the tape has failed. */
void *tg_node_new(tg_tape *tape, size_t size, tg_node recipe, tg_matrix output);

/* Device memory that lives as long as the node. */
void *tg_node_buffer(tg_tape *tape, tg_node *node, size_t bytes);
/* Host memory, which must last until tg_tape_finish, as kernels can read it. */
const void *tg_node_upload(tg_tape *tape, tg_node *node, const void *host, size_t bytes);

/* The step's sums, on the device. NULL if the tape has failed. */
tg_step_sums *tg_tape_sums(tg_tape *tape);

/* Dropout at `rate` with a fresh mask; none outside training. */
tg_dropout tg_tape_dropout(tg_tape *tape, float rate);

static inline bool tg_wants_gradient(const tg_tensor *x) {
    return x && x->wants_gradient;
}

/* Pool memory in the shape of `like`, for tg_give_gradient. */
tg_matrix tg_new_gradient(tg_tape *tape, tg_matrix like);
/* Takes the node's own gradient, to be changed in place and given on. */
tg_matrix tg_take_gradient(tg_node *node);
/* Adds `gradient` to x's, if x wants one, and disposes of the memory. */
void tg_give_gradient(tg_tape *tape, tg_tensor *x, tg_matrix gradient);
/* Readies x->gradient for a kernel that can either overwrite or accumulate; true means accumulate.
 */
bool tg_open_gradient(tg_tape *tape, tg_tensor *x);
/* Readies x->gradient for a kernel that only accumulates, and returns its data. */
void *tg_summed_gradient(tg_tape *tape, tg_tensor *x);

/* Calls a kernel, unless the tape has failed. */
#define TG_RUN(tape, kernel, ...) \
    (tg_tape_ok(tape) ? (tape)->device->kernels.kernel((tape)->device, __VA_ARGS__) : (void)0)
