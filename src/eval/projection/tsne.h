/* t-SNE (van der Maaten and Hinton, 2008): points y in the plane that minimise KL(P || Q), where P
 * holds the vectors' affinities and Q(i, j) = w(i, j) / sum of w, w = 1 / (1 + |y_i - y_j|^2). */
#pragma once

#include "base/options.h"
#include "eval/projection/repulsion.h"
#include "tensor/csr.h"

/* Fills points[count] from finite vectors[count, width]. */
TG_MUST_USE tg_status tg_tsne(const float *vectors, size_t count, size_t width,
                              const tg_options *options, const tg_monitor *monitor,
                              tg_point *points, tg_error *error);

/* A quarter of KL's gradient: the sum over j of (exaggeration x P - Q) w (y_i - y_j). */
void tg_tsne_gradient(const tg_csr *affinities, float exaggeration, tg_point_tree *tree,
                      float angle, const tg_point *points, int threads, tg_point *gradient);
