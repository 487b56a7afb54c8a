/* Gathering a user's datasets into the one task that a method is given. */
#pragma once

#include "data/dataset.h"
#include "method/method.h"

/* Fills in the texts and labels of a task whose options and monitor are set. It borrows the bytes
 * of the datasets' texts. `valid` and `unlabeled` may be NULL. Free it even after a failure. */
TG_MUST_USE tg_status tg_task_gather(tg_task *task, const tg_dataset *data, const tg_dataset *valid,
                                     const tg_dataset *unlabeled, tg_error *error);
