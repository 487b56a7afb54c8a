/* Blending several views of a text into its logits. A view gives each class a score, and has one
 * weight for all classes; so a few hundred labelled texts are enough to fit the blend. */
#pragma once

#include "base/error.h"
#include "base/lists.h"

enum { TG_WALKED, TG_CORRECTED, TG_SELF_TRAINED, TG_TRANSITIONS, TG_VIEWS };

typedef struct {
    size_t count, classes;
    const float *scores[TG_VIEWS]; /* [count, classes], each from tables that never saw the text */
    const tg_lists *labels;
} tg_views;

/* Fits weights[TG_VIEWS] and bias[classes] by the likelihood of the labels under a softmax, and
 * writes the texts' logits[count, classes]. */
TG_MUST_USE tg_status tg_fit_blend(const tg_views *views, double *weights, float *bias,
                                   float *logits, tg_error *error);

/* Turns scores[count, classes] into guesses at the labels: probabilities whose mean over the texts
 * is near `shares`, so that self-training cannot drift towards a few classes. `scratch` is
 * [2, classes]. */
void tg_guess_labels(float *scores, size_t count, size_t classes, const float *shares,
                     float *scratch);

/* shares[classes]: each class's share of the labels of the first `count` texts. */
void tg_label_shares(const tg_lists *labels, size_t count, size_t classes, float *shares);
