/* A network in training, with its graph and memory bank; and one training step. */
#pragma once

#include "method/neural/double_mix.h"
#include "method/neural/network.h"

typedef struct {
    const tg_task *task;
    tg_network network;
    tg_tape tape;
    tg_random random;
    tg_double_mix mixer;

    /* The graph's documents: the training texts, then the unlabelled ones. Validation texts stay
     * out, so that they are scored exactly as new texts will be. */
    tg_text *documents;
    size_t document_count;
    tg_corpus corpus;
    tg_graph graph;
    tg_matrix bank;         /* [documents, encoder width]: each one's latest vector */
    tg_tensor *node_inputs; /* with no encoder: [nodes, graph width], learned */

    double download_seconds;

    bool whole_graph;   /* each step runs the whole graph, as in the papers */
    bool frozen;        /* steps read the bank and leave the encoder alone */
    size_t stale_steps; /* since the word states were cached */
} tg_trainer;

/* Encodes documents [first, end) into the bank, without dropout. */
TG_MUST_USE tg_status tg_fill_bank(tg_trainer *trainer, size_t first, size_t end,
                                   const tg_monitor *monitor, size_t *cut_count, tg_error *error);

/* Runs the whole graph from the bank, without dropout, and caches each layer's word states. */
TG_MUST_USE tg_status tg_refresh_word_states(tg_trainer *trainer, tg_error *error);

/* Leaves in the parameters the gradient of the mean loss of these training texts.
 * `streams` is the texts themselves or, with `mix`, what tg_perturb made of them. */
TG_MUST_USE tg_status tg_train_step(tg_trainer *trainer, const size_t *ids, size_t count,
                                    const tg_text *streams, const tg_mix *mix, tg_error *error);
