/* The file from which a stopped run goes on: the settings `checkpoint` and `resume`. */
#pragma once

#include "method/method.h"

/* One pass over a run's state. The same calls fill a new archive, or restore from a saved one. */
typedef struct {
    tg_archive *archive; /* NULL if there is nothing to restore */
    bool restoring;
    tg_error failure; /* the first; later calls then do nothing */
} tg_carrier;

/* Opens the checkpoint, if the task resumes and there is one. Refuses that of another task. */
TG_MUST_USE tg_status tg_resume_begin(const tg_task *task, tg_carrier *out, tg_error *error);
TG_MUST_USE tg_status tg_resume_end(tg_carrier *carrier, tg_error *error);

/* A checkpoint that cannot be written costs a warning, not the run. */
tg_carrier tg_save_point_begin(void);
void tg_save_point_end(const tg_task *task, tg_carrier *carrier);

/* When saving, the bytes are borrowed until the end. */
void tg_carry(tg_carrier *carrier, const char *name, void *data, size_t bytes);
/* When restoring, `contents` starts empty. */
void tg_carry_archive(tg_carrier *carrier, const char *prefix, tg_archive *contents);
