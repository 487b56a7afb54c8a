/* Probabilities that mean what they say, fitted on scores of texts that a method did not train on.
 * sharpness.c has the single-label model, and sigmoids.c the multi-label one. */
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
 * nothing is known gets no more than a blind guess would. Logits or parameters that
 * overflow give a result that is not in [0, 1]. */
float tg_calibrate(const tg_calibration *calibration, float *row, float known);

/* What each of the two models provides. */
typedef struct {
    size_t shared_size, class_size; /* parameters in all, and further ones for each class */
    tg_status (*fit)(const tg_scored *scored, float *parameters, tg_error *error);
    float (*apply)(const float *parameters, float *row, size_t classes, float known);
} tg_calibrator;

extern const tg_calibrator tg_sharpness, tg_sigmoids;

/* Laplace's rule of succession: n right answers out of n leave a doubt of 1 / (n + 2), not of 0. */
static inline double tg_residual_doubt(const tg_scored *scored) {
    return 1 / ((double)scored->count + 2);
}
