/* Each step of a walk waits for memory. So a troop of walks advances together: their waits overlap,
 * and the search for earlier visits becomes a loop across the troop that the compiler vectorises.
 */
#include "graph/walks.h"

#include <string.h>

#include "base/memory.h"

enum { TROOP = 64, NODES_PER_STREAM = 64, STOPPED = 255 };

typedef struct {
    uint32_t node[TG_LONGEST_WALK + 1][TROOP];
    uint8_t number[TG_LONGEST_WALK + 1][TROOP]; /* STOPPED past a dead end */
    float *matrix[TROOP];
    size_t size;
} troop;

static void advance(const tg_alias *graph, const uint32_t *from, uint32_t *to, size_t size,
                    tg_random *random) {
    const tg_alias_cell *cells[TROOP];
    uint64_t bits[TROOP];
    tg_random local = *random;
    for (size_t w = 0; w < size; w++) {
        bits[w] = tg_random_next(&local);
        cells[w] = tg_alias_pick(graph, from[w], bits[w]);
        __builtin_prefetch(cells[w]);
    }
    for (size_t w = 0; w < size; w++)
        to[w] = tg_alias_target(cells[w], bits[w]);
    *random = local;
}

/* Runs over the whole width of the troop: the places beyond its size hold harmless leftovers. */
static void anonymize(troop *t, size_t length, uint32_t dead_end) {
    uint8_t newest[TROOP] = {0};
    for (size_t step = 1; step <= length; step++) {
        uint8_t found[TROOP] = {0}; /* 1 + the number of an earlier visit */
        for (size_t earlier = 0; earlier < step; earlier++)
            for (size_t w = 0; w < TROOP; w++)
                found[w] |= (uint8_t)((t->number[earlier][w] + 1) &
                                      -(t->node[earlier][w] == t->node[step][w]));
        for (size_t w = 0; w < TROOP; w++) {
            newest[w] += !found[w];
            uint8_t number = found[w] ? found[w] - 1 : newest[w];
            t->number[step][w] = t->node[step][w] == dead_end ? STOPPED : number;
        }
    }
}

static void march(const tg_alias *graph, size_t length, troop *t, tg_random *random) {
    for (size_t step = 0; step < length; step++)
        advance(graph, t->node[step], t->node[step + 1], t->size, random);
    anonymize(t, length, (uint32_t)graph->nodes);
    for (size_t w = 0; w < t->size; w++) {
        float *matrix = t->matrix[w];
        for (size_t step = 1, from = 0, to; step <= length && (to = t->number[step][w]) != STOPPED;
             step++, from = to)
            matrix[from * (length + 1) + to]++;
    }
    t->size = 0;
}

/* Scales each run of `size` counts to sum to 1. */
static void normalize(float *counts, size_t runs, size_t size) {
    for (; runs--; counts += size) {
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t i = 0; i < size; i++)
            sum += counts[i];
        float scale = sum > 0 ? 1 / sum : 0;
        for (size_t i = 0; i < size; i++)
            counts[i] *= scale;
    }
}

void tg_walk_from(const tg_alias *graph, tg_walk_plan plan, const int32_t *starts, size_t count,
                  tg_random *random, float *out) {
    size_t cells = tg_matrix_cells(plan), side = plan.length + 1;
    troop t = {0};
    memset(out, 0, count * cells * sizeof *out);
    for (size_t i = 0; i < count; i++)
        for (size_t walk = 0; walk < plan.count; walk++) {
            t.node[0][t.size] = (uint32_t)starts[i];
            t.matrix[t.size++] = out + i * cells;
            if (t.size == TROOP)
                march(graph, plan.length, &t, random);
        }
    if (t.size)
        march(graph, plan.length, &t, random);
    normalize(out, plan.by_rows ? count * side : count, plan.by_rows ? side : cells);
}

void tg_walk_from_all(const tg_alias *graph, tg_walk_plan plan, uint64_t seed, int threads,
                      float *out) {
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (size_t first = 0; first < graph->nodes; first += NODES_PER_STREAM) {
        int32_t starts[NODES_PER_STREAM];
        size_t count = TG_MIN((size_t)NODES_PER_STREAM, graph->nodes - first);
        for (size_t i = 0; i < count; i++)
            starts[i] = (int32_t)(first + i);
        tg_random random = tg_random_stream(seed, first);
        tg_walk_from(graph, plan, starts, count, &random, out + first * tg_matrix_cells(plan));
    }
}
