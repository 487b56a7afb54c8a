#include "graph/alias.h"

#include "base/memory.h"

/* Vose's method. With weights scaled to a mean of 1, each light edge fills its cell from a heavy
 * one. `stack` holds the light edges at its bottom and the heavy ones at its top. */
static void fill_cells(const int32_t *targets, const float *weights, size_t count, double *share,
                       uint32_t *stack, tg_alias_cell *cells) {
    double sum = 0;
    for (size_t e = 0; e < count; e++)
        sum += weights[e];
    size_t light = 0, heavy = count;
    for (uint32_t e = 0; e < count; e++) {
        share[e] = weights[e] * ((double)count / sum);
        stack[share[e] < 1 ? light++ : --heavy] = e;
        cells[e] = (tg_alias_cell){0, {(uint32_t)targets[e], (uint32_t)targets[e]}};
    }
    while (light && heavy < count) {
        uint32_t taker = stack[--light], giver = stack[heavy];
        cells[taker].threshold = (uint32_t)(share[taker] * 0x1p32);
        cells[taker].target[1] = (uint32_t)targets[giver];
        share[giver] -= 1 - share[taker];
        if (share[giver] < 1) {
            heavy++;
            stack[light++] = giver;
        }
    }
}

tg_status tg_alias_build(const tg_csr *graph, tg_alias *out, tg_error *error) {
    size_t nodes = graph->rows, most_cells = tg_csr_entries(graph) + nodes + 1;
    if (most_cells > UINT32_MAX)
        return tg_fail(error, TG_ERROR_UNSUPPORTED,
                       "the word graph has over 4 billion edges; lower max_words");
    tg_status status;
    tg_alias alias = {nodes};
    double *share = NULL;
    uint32_t *stack = NULL;
    TG_TRY(TG_NEW(alias.start, nodes + 2, error));
    TG_TRY(TG_NEW(alias.cells, most_cells, error));
    TG_TRY(TG_NEW(share, nodes, error));
    TG_TRY(TG_NEW(stack, nodes, error));
    for (size_t n = 0; n <= nodes; n++) {
        size_t first = graph->start[n], count = n < nodes ? graph->start[n + 1] - first : 0;
        tg_alias_cell *cells = alias.cells + alias.start[n];
        if (count)
            fill_cells(graph->column + first, graph->value + first, count, share, stack, cells);
        else
            *cells = (tg_alias_cell){0, {(uint32_t)nodes, (uint32_t)nodes}};
        alias.start[n + 1] = alias.start[n] + (uint32_t)TG_MAX(count, 1);
    }
    *out = alias;
done:
    if (status != TG_OK)
        tg_alias_free(&alias);
    free(share);
    free(stack);
    return status;
}

void tg_alias_free(tg_alias *alias) {
    free(alias->start);
    free(alias->cells);
    *alias = (tg_alias){0};
}

bool tg_alias_is_sound(const tg_alias *alias, size_t cell_count) {
    bool sound = alias->start[alias->nodes + 1] == cell_count;
    for (size_t n = 0; n <= alias->nodes; n++)
        sound = sound && alias->start[n] < alias->start[n + 1];
    for (const tg_alias_cell *cell = alias->cells; cell < alias->cells + cell_count; cell++)
        sound = sound && TG_MAX(cell->target[0], cell->target[1]) <= alias->nodes;
    return sound;
}
