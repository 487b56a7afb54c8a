/* The labelled texts that one fit learns from: all of them, or all but one fold. */
#pragma once

#include "base/lists.h"
#include "method/linear/svm.h"

typedef struct {
    const tg_lists *labels;
    size_t classes;
    const bool *held_out; /* [texts] */
    size_t count;         /* of the texts that are not */
    size_t *class_sizes;  /* [classes] */
    /* [features]: KL(p(class | feature) || p(class)), or how much a feature says of the class */
    float *divergence;
} tg_sample;

/* `held_out` is borrowed, and the solver's arrays are used as scratch. */
TG_MUST_USE tg_status tg_sample_new(const tg_lists *labels, size_t classes, const bool *held_out,
                                    tg_svm *svm, tg_sample *out, tg_error *error);
void tg_sample_free(tg_sample *sample);

/* Fills svm->target for the classes from `first`: a lane gets `member` if the text is of its class
 * and `other` if not. Held-out texts get 0. */
void tg_sample_mark(const tg_sample *sample, size_t first, const tg_per_lane *member,
                    const tg_per_lane *other, const tg_svm *svm);
