/* Sixteen linear support vector machines at once, one to a lane. Each minimises
 *
 *     |w|^2 / 2 + the sum over texts of cost x max(0, 1 - y f)^2,    f = Z w,  y = 1 or -1
 *
 * by conjugate gradients with an exact line search. Every iterate is w = Z' alpha, so the solver
 * holds only vectors over the texts, and meets the features once a step, as K = Z Z'. */
#pragma once

#include "method/linear/design.h"

typedef struct {
    const tg_design *design;
    int threads;
    /* The caller fills these two. */
    tg_lanes *target; /* [texts]: y x cost; 0 leaves a text out, though it is still scored */
    float *gain;      /* [features]: the square of each feature's scale */

    tg_lanes *alpha, *scores;          /* [texts]: scores = K alpha */
    tg_lanes *gradient, *k_gradient;   /* [texts] */
    tg_lanes *direction, *k_direction; /* [texts] */
    tg_lanes steepness;                /* the last gradient's squared length */
    tg_lanes overlap;                  /* its product with the new one */
    tg_weights weights;
} tg_svm;

TG_MUST_USE tg_status tg_svm_new(const tg_design *design, int threads, tg_svm *out,
                                 tg_error *error);
void tg_svm_free(tg_svm *svm);

/* Starts from w = 0. */
void tg_svm_reset(tg_svm *svm);
/* One pass over the texts. False once the lanes, taken together, have converged. */
bool tg_svm_step(tg_svm *svm);
