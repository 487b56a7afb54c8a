/* A task over some of another's texts. */
#pragma once

#include "method/method.h"

typedef struct {
    size_t train, unlabeled;
} tg_text_counts;

/* Keeps every validation text, and at most so many of the others, chosen by the seed and left in
 * their order. Free `out` even after a failure. */
TG_MUST_USE tg_status tg_subtask(const tg_task *task, tg_text_counts most, tg_task *out,
                                 tg_error *error);
