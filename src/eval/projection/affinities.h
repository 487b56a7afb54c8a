/* t-SNE's input: how likely each pair of points is to be picked as neighbours.
 *
 * p(j | i) is a Gaussian over the 3 x perplexity points nearest to i, as wide as gives it that
 * perplexity, and P(i, j) = (p(j | i) + p(i | j)) / (2 count). */
#pragma once

#include "eval/projection/pca.h"
#include "tensor/csr.h"

/* A symmetric [count, count] matrix that sums to 1, for at least two points. */
TG_MUST_USE tg_status tg_affinities(const tg_components *points, size_t count, double perplexity,
                                    int threads, tg_csr *out, tg_error *error);
