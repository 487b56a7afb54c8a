/* Weighs a text's words by leaving them out. A word's weight for a label is how far the label's
 * log-odds fall when the model classifies the text without it, so any method can be explained. */
#pragma once

#include "review/wording.h"

typedef struct {
    const tg_model *model;
    const tg_wording *wording;
    const float *probabilities; /* [classes]: of the whole text */
    const int32_t *labels;      /* [label_count] */
    size_t label_count;
    size_t trials; /* the most texts to classify; at least 2 */
    int threads;
} tg_occlusion;

/* Fills weights[label_count, words]. With more words than trials, neighbours are left out together
 * and share their weight, and half of the trials go to splitting the weightiest groups. */
TG_MUST_USE tg_status tg_weigh_words(const tg_occlusion *job, float *weights, tg_error *error);
