/* The file from which a stopped run goes on: the settings `checkpoint` and `resume`. */
#pragma once

#include "method/method.h"

/* One pass over a run's state. The same calls fill a new archive, or restore from a saved one. */
typedef struct {
    tg_archive *archive; /* NULL if there is nothing to restore */
    bool restoring;
    bool spared;      /* this task has a checkpoint but starts afresh, and must not write over it */
    tg_error failure; /* the first; later calls then do nothing */
} tg_carrier;

/* Opens the checkpoint, if the task resumes and there is one. Refuses that of another task. */
TG_MUST_USE tg_status tg_resume_begin(const tg_task *task, tg_carrier *out, tg_error *error);
TG_MUST_USE tg_status tg_resume_end(tg_carrier *carrier, tg_error *error);
/* For a method that keeps no checkpoint: one that is there must be another run's. */
TG_MUST_USE tg_status tg_refuse_resuming(const tg_task *task, tg_error *error);

/* A checkpoint that cannot be written costs a warning, not the run. */
tg_carrier tg_save_point_begin(void);
void tg_save_point_end(const tg_task *task, tg_carrier *carrier);

/* When saving, the bytes are borrowed until the end. */
void tg_carry(tg_carrier *carrier, const char *name, void *data, size_t bytes);
/* When restoring, `contents` starts empty. */
void tg_carry_archive(tg_carrier *carrier, const char *prefix, tg_archive *contents);
