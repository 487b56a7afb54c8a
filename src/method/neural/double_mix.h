/* DoubleMix's random choices: each step's mixture, and each text's two perturbed versions. */
#pragma once

#include "graph/graph.h"
#include "method/method.h"
#include "model/packing.h"

enum { TG_MOST_MIX_LAYERS = 13, TG_SUBSTITUTES = 4 };

/* Starts zeroed. */
typedef struct {
    const tg_options *options;
    size_t layers[TG_MOST_MIX_LAYERS], layer_count;
    const tg_vocabulary *vocabulary;
    int32_t (*substitutes)[TG_SUBSTITUTES]; /* each word's strongest neighbours, or TG_UNKNOWN */
} tg_double_mix;

/* Reads mix_layers, which needs only the encoder's depth. */
TG_MUST_USE tg_status tg_double_mix_plan(tg_double_mix *mixer, const tg_options *options,
                                         size_t depth, tg_error *error);
TG_MUST_USE tg_status tg_double_mix_link(tg_double_mix *mixer, const tg_vocabulary *vocabulary,
                                         const tg_graph *graph, tg_error *error);
void tg_double_mix_free(tg_double_mix *mixer);

tg_mix tg_draw_mix(const tg_double_mix *mixer, tg_random *random);

/* Fills streams[count * TG_STREAMS]: each training text of `batch`, then its two paraphrases. Where
 * it lacks the first it has words dropped instead, and for the second, words replaced by their
 * graph neighbours. The new texts live in `arena`. */
TG_MUST_USE tg_status tg_perturb(const tg_double_mix *mixer, const tg_task *task,
                                 const size_t *batch, size_t count, tg_random *random,
                                 tg_arena *arena, tg_text *streams, tg_error *error);
