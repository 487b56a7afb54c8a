/* How much of an encoder's training fits in a given time. */
#pragma once

#include "method/best/pace.h"
#include "method/best/subtask.h"

/* What an encoder needs to be worth its time. */
typedef struct {
    size_t wanted_steps; /* more add little */
    size_t fewest_texts; /* in a single pass, where two passes over all the texts do not fit */
} tg_appetite;

typedef struct {
    size_t epochs; /* 0 if too little fits */
    size_t max_tokens, max_windows;
    tg_text_counts texts;
    size_t mixes; /* 1 for DoubleMix; not a bool, since a checkpoint may hold any bytes */
} tg_plan;

/* The usual tokens in a window of a training text, judged by its bytes. */
size_t tg_usual_length(const tg_task *task);

/* Gives up DoubleMix first, then epochs down to four, then the ends of long texts, then more
 * epochs, and at last training texts. Settings that the user gave stay. `seconds` may be infinite.
 */
tg_plan tg_make_plan(const tg_task *task, tg_pace pace, tg_appetite appetite, double seconds);

/* Whether tg_make_plan could have made it: one that a checkpoint holds may be anything. */
bool tg_plan_is_possible(const tg_task *task, tg_appetite appetite, const tg_plan *plan);
/* Whether it gives up no more than DoubleMix and the epochs past four. */
bool tg_plan_is_ample(const tg_task *task, tg_appetite appetite, const tg_plan *plan);
