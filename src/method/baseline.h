/* A slow method can lose to `fast`, through its settings or its data, and the user should know. */
#pragma once

#include "method/method.h"

/* Trains `fast` on the task's training texts, and warns if it clearly beats these validation
 * logits, which are [valid_count, classes]. It is only advice, so a failure is passed over. */
void tg_compare_with_fast(const tg_task *task, const float *logits);
