/* A block of linear support vector machines, one to a lane. Each minimises
 *
 *     |w|^2 / 2 + the sum over texts of cost x max(0, 1 - y f)^2,    f = Z w,  y = 1 or -1
 *
 * by conjugate gradients with an exact line search. Every iterate is w = Z' alpha, so the solver
 * holds only vectors over the texts, and meets the features once a step, as K = Z Z'. */
#pragma once

#include "method/linear/products.h"

/* A number for each lane, repeated to fill the array if the block is narrower. */
typedef struct {
    float lane[TG_MOST_LANES];
} tg_per_lane;

typedef struct {
    const tg_design *design;
    size_t width;
    int threads;
    /* The caller fills these two. */
    float *target; /* [texts, width]: y x cost; 0 leaves a text out, though it is still scored */
    tg_gains gains;

    float *alpha, *scores;          /* [texts, width]: scores = K alpha */
    float *gradient, *k_gradient;   /* [texts, width] */
    float *direction, *k_direction; /* [texts, width] */
    tg_per_lane steepness;          /* the last gradient's squared length */
    tg_per_lane overlap;            /* its product with the new one */
    tg_per_lane length;             /* |w|^2 */
    tg_lanes by_text;               /* what is being multiplied by K */
    tg_weights scratch;
} tg_svm;

/* Free the solver even after a failure. */
TG_MUST_USE tg_status tg_svm_init(tg_svm *svm, const tg_design *design, size_t width, int threads,
                                  tg_error *error);
void tg_svm_free(tg_svm *svm);

/* Starts from w = 0. */
void tg_svm_reset(tg_svm *svm);
/* One pass over the texts. False once the lanes, taken together, have converged. */
bool tg_svm_step(tg_svm *svm);
