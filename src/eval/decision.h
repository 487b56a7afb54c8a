/* From calibrated probabilities to labels and abstentions. */
#pragma once

#include "textgraft.h"

/* A threshold that no probability reaches. */
#define TG_NEVER 2.0F

typedef struct {
    float answer; /* below this confidence the model abstains */
    float label;  /* a class besides the likeliest applies from this probability on */
} tg_thresholds;

/* The likeliest class always applies, and it alone where the model abstains. A text of which
 * nothing is known gives TG_ABSTAIN_UNKNOWN. */
tg_prediction tg_decide(tg_thresholds thresholds, const float *probabilities, size_t classes,
                        float largest, float known);
