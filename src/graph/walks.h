/* Transition probability matrices of anonymous walks.
 *
 * A walk is made anonymous by numbering its nodes in order of first visit: x y z y u becomes
 * 0 1 2 1 3. Entry (a, b) of a node's matrix counts the steps from number a to number b in the
 * walks that start there, and is then normalised. A walk that meets a dead end stops there. */
#pragma once

#include "base/random.h"
#include "graph/alias.h"

enum { TG_LONGEST_WALK = 50 };

typedef struct {
    size_t length; /* in steps, up to TG_LONGEST_WALK */
    size_t count;  /* walks for each matrix */
    bool by_rows;  /* each row sums to 1, else the whole matrix does; unless it is all zero */
} tg_walk_plan;

static inline size_t tg_matrix_cells(tg_walk_plan plan) {
    return (plan.length + 1) * (plan.length + 1);
}

/* out[count, cells]: a matrix for each of the nodes `starts`. */
void tg_walk_from(const tg_alias *graph, tg_walk_plan plan, const int32_t *starts, size_t count,
                  tg_random *random, float *out);

/* out[nodes, cells]: a matrix for every node. */
void tg_walk_from_all(const tg_alias *graph, tg_walk_plan plan, uint64_t seed, int threads,
                      float *out);
