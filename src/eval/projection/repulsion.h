/* The push between all pairs of points in the plane, in n log n time (Barnes-Hut).
 *
 * With w(i, j) = 1 / (1 + |y_i - y_j|^2), point i is pushed by the sum over j of w^2 (y_i - y_j).
 */
#pragma once

#include "base/error.h"
#include "eval/projection/keyed.h"

/* A k-d tree. Its cells are measured afresh for every use, so an old arrangement of the points
 * costs time, never accuracy. */
typedef struct {
    size_t count, leaves;
    tg_keyed *order;       /* [count]: the points, leaf by leaf */
    tg_point *placed;      /* [count]: their positions, in that order */
    struct tg_cell *cells; /* [2 leaves - 1] */
    double *leaf_sums;     /* [leaves] */
} tg_point_tree;

/* `out` starts zeroed, and is freed even after a failure. */
TG_MUST_USE tg_status tg_point_tree_new(size_t count, tg_point_tree *out, tg_error *error);
void tg_point_tree_free(tg_point_tree *tree);

/* Groups the points by where they are now. Needed before the first use. */
void tg_point_tree_arrange(tg_point_tree *tree, const tg_point *points);

/* Fills push[count], and returns the sum of w over all i and j != i. A cell acts as one point where
 * its diagonal is under `angle` times its distance; 0 is exact. */
double tg_repel(tg_point_tree *tree, const tg_point *points, float angle, int threads,
                tg_point *push);
