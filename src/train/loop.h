/* The training loop: shuffled batches, the rate schedule, validation and early stopping. */
#pragma once

#include "nn/parameters.h"

/* The most accurate epoch is the best. A tie goes to the later one, which has learned more of what
 * a small validation set does not cover. */
typedef struct {
    double accuracy, loss;
} tg_validation;

/* Where a run stands between steps. Zero at the start. */
typedef struct {
    size_t step, best_epoch;
    double loss; /* the mean so far in this epoch */
    double best_accuracy, seconds;
} tg_position;

typedef struct {
    const char *stage; /* its name in progress reports */
    size_t examples, batch_size, epochs;
    size_t patience;  /* stop after this many epochs below the best; 0 never stops */
    bool keep_latest; /* validation is only reported: no early stop, and the last epoch is kept */
    double warmup;    /* the share of the run over which the rates rise from 0 */
    bool decay;       /* they then fall linearly to 0; else they stay */
    double seconds;   /* if positive, the schedule is compressed to end within this time */
    float clip;
    bool keep_partial; /* cancelling ends the run well, with the best epoch so far */
    tg_random random;
    tg_position from;
    const tg_monitor *monitor;

    void *context;
    /* Leaves the gradient of the batch's mean loss in the parameters. */
    tg_status (*learn)(void *context, const size_t *batch, size_t count, tg_error *);
    /* Optional, after each epoch. Without it, the latest epoch counts as the best. */
    tg_status (*validate)(void *context, tg_validation *, tg_error *);
    /* Optional, after each epoch that is the best so far. */
    tg_status (*keep)(void *context, tg_error *);
    /* Optional, between steps: a chance to save the state, the last one if `stopping`. */
    void (*pause)(void *context, tg_position *, bool stopping);
} tg_course;

TG_MUST_USE tg_status tg_run_course(const tg_course *course, tg_tape *tape, tg_parameters *set,
                                    tg_error *error);

/* The factor on the rates when the share `done` of the run is behind. */
double tg_rate_scale(const tg_course *course, double done);
