/* A slow method can lose to `fast`, through its settings or its data, and the user should know. */
#pragma once

#include "method/method.h"

/* Trains `fast` on the task's training texts, and warns if it clearly beats these validation
 * logits, which are [valid_count, classes]. */
TG_MUST_USE tg_status tg_compare_with_fast(const tg_task *task, const float *logits,
                                           tg_error *error);
