/* An eager tape. Ops (ops.h) run at once and, while training, record how to pass gradients back.
 *
 * After a failure every op does nothing and returns an empty tensor, so model code reads like its
 * equations and the caller checks once, in tg_tape_finish. */
#pragma once

#include "base/memory.h"
#include "base/random.h"
#include "nn/pool.h"
#include "tensor/csr.h"

/* The rows of a table that have a gradient. The others' are zero, and the optimiser skips them. */
typedef struct {
    bool *marked;
    int32_t *rows;
    size_t count;
} tg_touched;

typedef struct {
    tg_matrix value, gradient;
    bool wants_gradient;
    bool has_gradient;   /* else `gradient` is absent or stale */
    bool needed;         /* a backward pass will read `value` */
    tg_touched *touched; /* for a table */
    bool integer;        /* weights whose products run in 8 bits */
    float *balance;      /* host memory: see rounding.h */
    bool balance_due;    /* the next input of these weights sets it */
    const float *scales; /* host memory: a table of bytes has one for each row */
} tg_tensor;

/* What a training step adds up on the device. tg_adam_update reads it, once, and clears it. */
typedef struct {
    float loss, gradient_squares;
} tg_step_sums;

/* Set `device` and zero the rest. */
typedef struct {
    tg_device *device;
    bool training;    /* record ops and apply dropout */
    tg_random random; /* dropout keys */
    tg_arena host;    /* freed by tg_tape_finish */
    tg_pool pool;
    struct tg_node *newest;
    tg_step_sums *sums;       /* on the device */
    const tg_csr *kept;       /* see tg_tape_keep */
    tg_sparse kept_on_device; /* in the pool */
    tg_tensor empty;
} tg_tape;

static inline bool tg_tape_ok(const tg_tape *tape) {
    return tg_device_ok(tape->device);
}

/* Passes the losses' gradients back to the parameters. */
void tg_tape_backward(tg_tape *tape);
/* Ends every tensor's life, and reports the first failure since the last call. */
TG_MUST_USE tg_status tg_tape_finish(tg_tape *tape, tg_error *error);
void tg_tape_free(tg_tape *tape);

/* Releases the values made after `mark` (an earlier tape->newest), except `survivor` and those
 * that a backward pass needs. Returns `survivor`. */
tg_tensor *tg_tape_sweep(tg_tape *tape, const struct tg_node *mark, tg_tensor *survivor);

/* Copies a large matrix to the device once, for all the ops that will be given it. It must not
 * change while the tape is in use. A tape keeps one such matrix. */
void tg_tape_keep(tg_tape *tape, const tg_csr *matrix);

/* Zeroed host memory that lasts until tg_tape_finish. NULL records a failure. */
void *tg_tape_allocate(tg_tape *tape, size_t count, size_t item_size);
/* An empty sparse matrix in such memory, with room for `entries`. */
tg_csr *tg_tape_csr(tg_tape *tape, size_t rows, size_t cols, size_t entries);
