/* A model made of other models. Part i's archive lies under the prefix "part<i>.", beside the text
 * "part<i>.method". The array "part_weights" has a weight for each. */
#pragma once

#include "method/method.h"

TG_MUST_USE tg_status tg_ensemble_add(tg_archive *archive, size_t index, const char *method,
                                      const tg_archive *part, tg_error *error);
TG_MUST_USE tg_status tg_ensemble_weigh(tg_archive *archive, const float *weights, size_t count,
                                        tg_error *error);

/* Trains the parts, fuses them and adds those that help. */
TG_MUST_USE tg_status tg_best_fit(const tg_task *task, tg_archive *archive, tg_held_out *held_out,
                                  tg_error *error);
