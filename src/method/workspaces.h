/* Tapes for the callers of an opened model. The weights are shared; each concurrent caller borrows
 * a tape, with its device, for one call. */
#pragma once

#include <pthread.h>

#include "base/options.h"
#include "kernel/cpu.h"
#include "nn/tape.h"

typedef struct {
    tg_isa ceiling; /* of every device; set it, and `cuda`, before the first loan */
    bool cuda;
    pthread_mutex_t lock;
    struct tg_workspace *idle;
} tg_workspaces;

/* The highest instruction set that the `precision` setting allows. */
tg_isa tg_precision_ceiling(const tg_options *options);

static inline bool tg_wants_cuda(const tg_options *options) {
    return tg_is(options->device, "cuda");
}

static inline bool tg_trains_in_bytes(const tg_options *options) {
    return tg_is(options->precision, "auto") || tg_is(options->precision, "int8");
}

/* The device that the settings `device` and `precision` ask for. */
TG_MUST_USE tg_status tg_open_device(const tg_options *options, int threads, tg_device **out,
                                     tg_error *error);

void tg_workspaces_init(tg_workspaces *workspaces);
void tg_workspaces_free(tg_workspaces *workspaces);

TG_MUST_USE tg_status tg_borrow_tape(tg_workspaces *workspaces, int threads, tg_tape **out,
                                     tg_error *error);
void tg_return_tape(tg_workspaces *workspaces, tg_tape *tape);
