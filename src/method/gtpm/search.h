/* Training GTPM's MLP, with early stopping and a search over the paper's rates. */
#pragma once

#include "method/method.h"
#include "model/mlp.h"

/* `inputs` is [training and validation texts, width]. Stores the best weights, and writes their
 * validation scores to logits[valid_count, classes]. --time counts from `started`. */
TG_MUST_USE tg_status tg_mlp_search(const tg_task *task, const float *inputs, size_t width,
                                    double started, tg_archive *archive, float *logits,
                                    tg_error *error);

/* logits[count, classes] of inputs[count, width], outside training. */
TG_MUST_USE tg_status tg_mlp_score(tg_tape *tape, const tg_mlp *mlp, const float *inputs,
                                   size_t count, float *logits, tg_error *error);
