/* Walker's alias tables: a weighted choice among a node's edges in constant time. A step picks one
 * of the node's cells uniformly, and then one of the cell's two targets. */
#pragma once

#include "tensor/csr.h"

typedef struct {
    uint32_t threshold; /* the chance of target[0], times 2^32 */
    uint32_t target[2];
} tg_alias_cell;

/* Flat arrays, so a model stores them as they are. Node `nodes` is where a walk goes from a dead
 * end, and stays: thus every node has a cell, and a step needs no branch. */
typedef struct {
    size_t nodes;
    uint32_t *start;      /* [nodes + 2]: node n has cells start[n] .. start[n + 1] */
    tg_alias_cell *cells; /* [start[nodes + 1]] */
} tg_alias;

/* From a square matrix of positive weights. */
TG_MUST_USE tg_status tg_alias_build(const tg_csr *graph, tg_alias *out, tg_error *error);
void tg_alias_free(tg_alias *alias);

/* Whether steps are safe in arrays that came from a file. */
bool tg_alias_is_sound(const tg_alias *alias, size_t cell_count);

/* The two halves of a step, which share 64 random bits. */
static inline const tg_alias_cell *tg_alias_pick(const tg_alias *alias, uint32_t node,
                                                 uint64_t bits) {
    uint32_t first = alias->start[node], count = alias->start[node + 1] - first;
    return alias->cells + first + ((bits >> 32) * count >> 32);
}

static inline uint32_t tg_alias_target(const tg_alias_cell *cell, uint64_t bits) {
    return cell->target[(uint32_t)bits >= cell->threshold];
}
