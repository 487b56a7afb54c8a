/* Probabilities that mean what they say, fitted on scores of texts that a method did not train on.
 *
 * Single-label:  p = softmax(s * logits), with a sharpness s > 0 chosen for each text, so the
 *                order of the classes is the method's own.
 * Multi-label:   p[c] = sigmoid(slope[c] * logit[c] + offset[c]). */
#pragma once

#include "base/error.h"
#include "base/lists.h"

/* Labelled texts with a method's scores. */
typedef struct {
    size_t count, classes;
    const float *scores; /* [count, classes]: finite logits, or probabilities once calibrated */
    const float *known;  /* [count]: the share of each text that the method knows */
    tg_lists truth;      /* [count], each ascending */
} tg_scored;

typedef struct {
    size_t classes;
    bool multi_label;
    const float *parameters; /* [tg_calibration_size] */
} tg_calibration;

size_t tg_calibration_size(size_t classes, bool multi_label);

/* With no texts, the parameters leave the logits as they are. */
TG_MUST_USE tg_status tg_fit_calibration(const tg_scored *scored, bool multi_label,
                                         float *parameters, tg_error *error);

/* Turns one text's logits into probabilities, in place, and returns the largest. A text of which
 * nothing is known gets no more than a blind guess would. */
float tg_calibrate(const tg_calibration *calibration, float *row, float known);
