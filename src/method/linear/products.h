/* Products with the design's features, Z = [texts, features], for one block of classes. */
#pragma once

#include "method/linear/design.h"
#include "method/linear/lanes.h"

/* How much each feature counts in K = Z diag(gain) Z'. */
typedef struct {
    float *gain; /* [features]: the square of each feature's scale */
    float *lone; /* [texts]: what a text's lone pairs add to the diagonal of K */
} tg_gains;

/* Accounts for the lone columns, once `gain` is filled: fills `lone`, and adds to each word's own
 * gain that of its lone n-grams. */
void tg_absorb_lone_columns(const tg_design *design, tg_gains gains);

/* Weights in the two forms that a product passes through. */
typedef struct {
    tg_lanes terms, parts;
} tg_weights;

TG_MUST_USE tg_status tg_weights_new(const tg_design *design, size_t width, tg_weights *out,
                                     tg_error *error);
void tg_weights_free(tg_weights *weights);

/* The weights gain x Z' alpha[texts, width], with each word's parts folded into its term. */
void tg_fold_weights(const tg_design *design, const float *alpha, const float *gain, tg_weights out,
                     int threads);

/* Replaces by_text with K by_text, but for the share of the lone pairs. */
void tg_multiply_shared(const tg_design *design, tg_lanes by_text, const float *gain,
                        tg_weights scratch, int threads);

/* Sums by_text over the texts that hold each feature. A text counts once for each of its words
 * that has a part. The pairs' sums follow the words' in out.terms. */
void tg_sum_holders(const tg_design *design, tg_lanes by_text, tg_weights out, int threads);
