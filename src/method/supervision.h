/* A task's labels and limits, in the forms that the training loop uses. */
#pragma once

#include "method/method.h"
#include "train/loop.h"

/* Fewer validation texts than this would make a choice by chance. */
enum { TG_FEWEST_TO_CHOOSE = 30 };

/* [count, classes]: 1 where text ids[row] has the label. */
tg_tensor *tg_targets(tg_tape *tape, const tg_task *task, const size_t *ids, size_t count);

/* Sigmoids if multi-label, else a softmax. */
tg_tensor *tg_probabilities(tg_tape *tape, tg_tensor *logits, bool multi_label);

/* Judges logits[valid_count, classes] against the validation texts' labels. */
tg_validation tg_judge_validation(const tg_task *task, const float *logits);

/* Makes room for the scores of the labelled texts [first, first + count). */
TG_MUST_USE tg_status tg_held_out_new(const tg_task *task, size_t first, size_t count,
                                      tg_held_out *out, tg_error *error);

/* What is left of --time since omp_get_wtime gave `started`, or 0 for no limit. However little
 * that is, a course takes one step. */
double tg_seconds_left(const tg_options *options, double started);

size_t tg_batch_size(const tg_task *task);
/* The setting `epochs`, or else as many from 3 to 20 as give these steps. */
size_t tg_epochs_for(const tg_task *task, size_t steps);
