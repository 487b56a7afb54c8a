/* A task over some of another's texts. */
#pragma once

#include "method/method.h"

typedef struct {
    size_t train, valid, unlabeled;
} tg_text_counts;

/* Keeps at most so many texts of each kind, chosen by the seed and left in their order. Validation
 * texts that are not kept join the training texts. The new task never trains on its validation
 * texts. `origin`, if not NULL, receives their positions in `task`. Free `out` even on failure. */
TG_MUST_USE tg_status tg_subtask(const tg_task *task, tg_text_counts most, tg_task *out,
                                 size_t *origin, tg_error *error);
