/* The best epoch's weights, and the choice between saving them in 8 bits or as floats. */
#pragma once

#include "method/method.h"
#include "nn/parameters.h"

/* The forms that the `precision` setting leaves open; the other is NULL. Starts zeroed. */
typedef struct {
    tg_archive *floats, *bytes;
} tg_snapshot;

TG_MUST_USE tg_status tg_snapshot_open(tg_snapshot *snapshot, const tg_task *task, tg_error *error);
TG_MUST_USE tg_status tg_snapshot_take(tg_snapshot *snapshot, const tg_parameters *set,
                                       tg_error *error);
/* Adds one form to `archive`, which holds the blueprint, and gives its validation scores. */
TG_MUST_USE tg_status tg_snapshot_save(const tg_snapshot *snapshot, const tg_task *task,
                                       tg_archive *archive, tg_scores scores, tg_error *error);
void tg_snapshot_free(tg_snapshot *snapshot);
