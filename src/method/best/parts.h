/* The parts that `best` has trained so far, and its clock. All of it can be checkpointed. */
#pragma once

#include "method/best/fusion.h"
#include "method/best/plan.h"

/* In order of training. */
typedef enum {
    TG_FAST_PART,
    TG_SMALL_ENCODER,
    TG_LARGE_ENCODER,
    TG_SECOND_LARGE_ENCODER
} tg_part_slot;

typedef struct {
    const char *method, *encoder; /* no encoder for the fast part */
    bool named;                   /* by the user */
    tg_archive *archive;
    tg_scores scores; /* of the validation texts */
} tg_part;

/* What a checkpoint holds besides the parts themselves. */
typedef struct {
    size_t next;                   /* the slot in training */
    size_t trained[TG_MOST_PARTS]; /* 1 or 0 */
    double began[TG_MOST_PARTS], seconds[TG_MOST_PARTS];
    tg_plan plan;   /* for that slot, once it is made */
    double allowed; /* its seconds */
    double elapsed;
    double reserved; /* seconds for after the encoders */
} tg_headway;

typedef struct {
    const tg_task *whole;
    tg_task task;           /* the same, but no part may train on the validation texts */
    const char *checkpoint; /* empty for none */
    double next_checkpoint;
    tg_part parts[TG_MOST_PARTS];
    tg_headway headway;
    double started; /* moved on by the time that downloads took */
    tg_monitor monitor;
    bool cancelled;
} tg_lineup;

/* `out` starts zeroed, and is closed even after a failure. It reads the checkpoint, if asked to. */
TG_MUST_USE tg_status tg_lineup_open(tg_lineup *out, const tg_task *whole, tg_error *error);
void tg_lineup_close(tg_lineup *lineup);

/* May be infinite. A little is kept back, to fuse the parts and save the model. */
double tg_lineup_seconds_left(const tg_lineup *lineup);
double tg_lineup_elapsed(const tg_lineup *lineup);
void tg_lineup_save(tg_lineup *lineup);

/* Trains a slot's part, on a task with the lineup's validation texts. */
TG_MUST_USE tg_status tg_lineup_fit(tg_lineup *lineup, tg_part_slot slot, const tg_task *task,
                                    tg_options *options, tg_error *error);

/* Names the encoders, and plans and trains those that fit the time. */
TG_MUST_USE tg_status tg_train_encoders(tg_lineup *lineup, tg_error *error);
