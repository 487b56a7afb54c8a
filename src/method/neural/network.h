/* XLG-Net: an encoder's classifier and a graph network over the encoder's vectors, fused as
 * lambda p_graph + (1 - lambda) p_encoder. Either branch may be absent. */
#pragma once

#include "method/method.h"
#include "method/neural/blueprint.h"
#include "model/encoder.h"
#include "model/graph_net.h"

typedef struct {
    tg_group encoder, head, graph_ends, graph_layers, word_vectors;
} tg_network_groups;

typedef struct {
    tg_blueprint blueprint;
    tg_parameters parameters;
    tg_network_groups groups; /* used only in training */
    tg_encoder encoder;
    tg_dense head;
    tg_graph_net graph;
} tg_network;

static inline bool tg_has_encoder(const tg_network *network) {
    return network->blueprint.tokenizer != NULL;
}

static inline bool tg_has_graph(const tg_network *network) {
    return network->blueprint.idf != NULL;
}

/* Declares the weights, once `blueprint` is open and `parameters` is set up. */
TG_MUST_USE tg_status tg_network_declare(tg_network *network, tg_error *error);
void tg_network_free(tg_network *network);

/* Consecutive texts of `words`, with their encoder vectors (NULL with no encoder). */
typedef struct {
    const tg_word_rows *words;
    size_t first, count;
    tg_tensor *vectors;
} tg_network_batch;

/* The graph network's last states, with the texts attached to the cached word states. */
tg_tensor *tg_attached_states(tg_tape *tape, const tg_network *network,
                              const tg_network_batch *batch);

/* The graph branch's probabilities, from its last states, the texts' word vectors, or both. */
tg_tensor *tg_graph_opinion(tg_tape *tape, const tg_network *network, tg_tensor *states,
                            const tg_network_batch *words);

/* Probabilities, [texts, classes]. An absent branch's are NULL. */
typedef struct {
    tg_tensor *encoder, *graph, *fused;
    tg_tensor *states; /* which the graph's came from */
} tg_opinions;

tg_opinions tg_classify(tg_tape *tape, const tg_network *network, const tg_network_batch *batch,
                        tg_tensor *graph_states);

/* Scores any number of texts, outside training. */
TG_MUST_USE tg_status tg_network_score(tg_tape *tape, const tg_network *network,
                                       const tg_text *texts, size_t count, tg_scores scores,
                                       tg_error *error);

/* A text's vector is the encoder's or, with no encoder, its last state in the graph network. */
static inline size_t tg_network_width(const tg_network *network) {
    return tg_has_encoder(network) ? network->blueprint.encoder.width : network->graph.config.width;
}

TG_MUST_USE tg_status tg_network_embed(tg_tape *tape, const tg_network *network,
                                       const tg_text *texts, size_t count, float *vectors,
                                       tg_error *error);
/* A word's vector is the state that the graph network's last step reads. */
TG_MUST_USE tg_status tg_network_embed_words(tg_tape *tape, const tg_network *network, size_t first,
                                             size_t count, float *vectors, tg_error *error);
