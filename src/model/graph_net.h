/* GCN and GCNII over a graph of documents and words.
 *
 * Documents link only to words. So once each layer's word states are cached, a document's result
 * needs only its own row of the graph, whether or not it was in the graph. */
#pragma once

#include "model/layers.h"

enum { TG_MAX_GRAPH_LAYERS = 64 };

typedef struct {
    bool deep;          /* GCNII; else a two-layer GCN */
    size_t layers;      /* of GCNII */
    size_t input_width; /* 0: one-hot nodes, so the inputs are already the first layer's rows */
    size_t width, words, classes;
    float alpha, theta, dropout;
    bool norm;         /* layer norm before the output layer */
    bool word_vectors; /* add the text's pooled word vectors to the output layer's input */
} tg_graph_config;

typedef struct {
    const tg_group *ends, *layers, *word_vectors;
} tg_graph_groups;

typedef struct {
    tg_graph_config config;
    tg_dense input, layers[TG_MAX_GRAPH_LAYERS], output;
    tg_norm_weights norm;
    tg_tensor *word_vectors;                     /* [words, width] */
    tg_tensor *word_states[TG_MAX_GRAPH_LAYERS]; /* [words, width]: what each step reads */
} tg_graph_net;

void tg_graph_net_declare(tg_graph_net *net, const tg_graph_config *config, tg_parameters *set,
                          tg_graph_groups groups);

/* Where the rows get their neighbours from: the whole graph, or the cached word states. */
typedef struct {
    const tg_csr *whole; /* P, over the documents and then the words */
    bool refresh;        /* with `whole`: cache the word states on the way */

    const tg_csr *links;      /* [texts, words] */
    const tg_csr *self_loops; /* [texts, texts], diagonal */
} tg_neighbours;

/* The last layer's states, [rows, width], from inputs with a row for each node or text. */
tg_tensor *tg_graph_states(tg_tape *tape, const tg_graph_net *net, const tg_neighbours *neighbours,
                           tg_tensor *inputs);

/* [texts, classes]. From `states`, or the word vectors pooled by the unit TF-IDF `bags`, or both.
 */
tg_tensor *tg_graph_logits(tg_tape *tape, const tg_graph_net *net, tg_tensor *states,
                           const tg_csr *bags);
