#include "method/neural/trainer.h"

#include "base/monitor.h"
#include "method/supervision.h"

enum { BANK_TEXTS_AT_ONCE = 256 };

static tg_status bank_windows(tg_trainer *trainer, const tg_windows *windows, size_t first_row,
                              tg_error *error) {
    tg_tape *tape = &trainer->tape;
    for (size_t first = 0; first < windows->texts;) {
        tg_windows part = tg_next_batch(&trainer->network.blueprint, windows, first);
        tg_scatter(tape, tg_matrix_rows(trainer->bank, first_row + first, part.texts), NULL,
                   tg_encode(tape, &trainer->network.encoder, &part, NULL));
        TG_CHECK(tg_tape_finish(tape, error));
        first += part.texts;
    }
    return TG_OK;
}

tg_status tg_fill_bank(tg_trainer *trainer, size_t first, size_t end, const tg_monitor *monitor,
                       size_t *cut_count, tg_error *error) {
    trainer->tape.training = false;
    for (size_t at = first; at < end;) {
        size_t count = TG_MIN(BANK_TEXTS_AT_ONCE, end - at);
        bool cut[BANK_TEXTS_AT_ONCE];
        tg_windows windows = {0};
        TG_CHECK(tg_progress(monitor, "encoding", at - first, end - first, error));
        tg_status status = tg_read_windows(&trainer->network.blueprint, trainer->documents + at,
                                           count, 1, trainer->task->threads, &windows, cut, error);
        if (status == TG_OK)
            status = bank_windows(trainer, &windows, at, error);
        tg_windows_free(&windows);
        TG_CHECK(status);
        for (size_t i = 0; i < count; i++)
            *cut_count += cut[i];
        at += count;
    }
    return tg_progress(monitor, "encoding", end - first, end - first, error);
}

/* Every node's input: the bank for documents and zero for words. With a batch, its fresh vectors
 * stand in for rows `ids`, and only they take gradients. */
static tg_tensor *node_inputs(tg_trainer *trainer, const size_t *ids, tg_tensor *fresh) {
    tg_tape *tape = &trainer->tape;
    size_t nodes = trainer->graph.adjacency.rows;
    if (trainer->node_inputs)
        return tg_slice(tape, trainer->node_inputs, 0, nodes);
    tg_tensor *bank = tg_constant(tape, trainer->bank);
    if (!fresh)
        return tg_slice(tape, bank, 0, nodes);

    size_t *from_bank = tg_tape_allocate(tape, 2 * nodes, sizeof *from_bank);
    if (!from_bank)
        return &tape->empty;
    size_t *from_batch = from_bank + nodes;
    for (size_t node = 0; node < nodes; node++) {
        from_bank[node] = node;
        from_batch[node] = SIZE_MAX;
    }
    for (size_t i = 0; i < fresh->value.rows; i++) {
        from_bank[ids[i]] = SIZE_MAX;
        from_batch[ids[i]] = i;
    }
    tg_tensor *kept = tg_gather(tape, bank, from_bank, nodes);
    return tg_blend(tape, 1, kept, 1, tg_gather(tape, fresh, from_batch, nodes));
}

tg_status tg_refresh_word_states(tg_trainer *trainer, tg_error *error) {
    trainer->stale_steps = 0;
    trainer->tape.training = false;
    if (tg_has_graph(&trainer->network))
        tg_graph_states(&trainer->tape, &trainer->network.graph,
                        &(tg_neighbours){&trainer->graph.adjacency, .refresh = true},
                        node_inputs(trainer, NULL, NULL));
    return tg_tape_finish(&trainer->tape, error);
}

static tg_opinions opinions(tg_trainer *trainer, const size_t *ids, const tg_network_batch *batch) {
    tg_tape *tape = &trainer->tape;
    const tg_network *network = &trainer->network;
    tg_tensor *states = NULL;
    if (trainer->whole_graph) {
        states = tg_graph_states(tape, &network->graph, &(tg_neighbours){&trainer->graph.adjacency},
                                 node_inputs(trainer, ids, batch->vectors));
        states = tg_gather(tape, states, ids, batch->count);
    } else if (tg_has_graph(network)) {
        states = tg_attached_states(tape, network, batch);
    }
    return tg_classify(tape, network, batch, states);
}

/* The encoder soon knows every training text by heart. Under one loss with its states, the word
 * vectors would then have nothing left to learn. */
static void add_graph_losses(tg_trainer *trainer, const tg_network_batch *batch, tg_opinions p,
                             tg_tensor *wanted, float weight) {
    tg_tape *tape = &trainer->tape;
    const tg_network *network = &trainer->network;
    bool multi_label = trainer->task->multi_label;
    if (network->graph.word_vectors) {
        tg_cross_entropy(tape, tg_graph_opinion(tape, network, NULL, batch), wanted, weight,
                         multi_label);
        p.graph = tg_graph_opinion(tape, network, p.states, NULL);
    }
    tg_cross_entropy(tape, p.graph, wanted, weight, multi_label);
}

/* Cross-entropy on the original texts, and with `mixed` the consistency term. */
static void add_losses(tg_trainer *trainer, const size_t *ids, tg_network_batch batch,
                       tg_tensor *mixed, float weight) {
    tg_tape *tape = &trainer->tape;
    const tg_task *task = trainer->task;
    tg_tensor *wanted = tg_targets(tape, task, ids, batch.count);
    tg_opinions p = opinions(trainer, ids, &batch);
    float alone = p.encoder && p.graph ? (float)task->options->branch_loss : 0;
    if (alone < 1)
        tg_cross_entropy(tape, p.fused, wanted, weight * (1 - alone), task->multi_label);
    if (alone > 0) {
        tg_cross_entropy(tape, p.encoder, wanted, weight * alone / 2, task->multi_label);
        add_graph_losses(trainer, &batch, p, wanted, weight * alone / 2);
    }
    if (mixed) {
        batch.vectors = mixed;
        tg_jensen_shannon(tape, p.fused, opinions(trainer, ids, &batch).fused,
                          weight * (float)task->options->consistency, task->multi_label);
    }
}

/* Takes the texts from batch->first that go through at once, sets their vectors and stores them in
 * the bank. Returns their mixtures, if any. The whole graph couples a step's texts, so there they
 * stay together. */
static tg_tensor *encode_batch(tg_trainer *trainer, const size_t *ids, const tg_windows *windows,
                               const tg_mix *mix, tg_network_batch *batch) {
    tg_tape *tape = &trainer->tape;
    tg_windows part = trainer->whole_graph
                          ? *windows
                          : tg_next_batch(&trainer->network.blueprint, windows, batch->first);
    tg_tensor *vectors = tg_encode(tape, &trainer->network.encoder, &part, mix);
    batch->count = part.texts;
    batch->vectors = mix ? tg_slice(tape, vectors, 0, batch->count) : vectors;
    tg_scatter(tape, trainer->bank, ids, batch->vectors);
    return mix ? tg_slice(tape, vectors, batch->count, batch->count) : NULL;
}

static tg_status read_batch_words(const tg_trainer *trainer, const size_t *ids, size_t count,
                                  tg_word_rows *out, tg_error *error) {
    const tg_network *network = &trainer->network;
    if (!tg_has_graph(network) || (trainer->whole_graph && !network->graph.word_vectors))
        return TG_OK;
    tg_text *texts;
    TG_CHECK(TG_NEW(texts, count, error));
    for (size_t i = 0; i < count; i++)
        texts[i] = trainer->documents[ids[i]];
    tg_status status =
        tg_read_words(&network->blueprint, texts, count, trainer->task->threads, out, NULL, error);
    free(texts);
    return status;
}

tg_status tg_train_step(tg_trainer *trainer, const size_t *ids, size_t count,
                        const tg_text *streams, const tg_mix *mix, tg_error *error) {
    tg_tape *tape = &trainer->tape;
    const tg_blueprint *blueprint = &trainer->network.blueprint;
    bool encodes = tg_has_encoder(&trainer->network) && !trainer->frozen;
    tg_status status;
    tg_word_rows words = {0};
    tg_windows windows = {0};
    TG_TRY(read_batch_words(trainer, ids, count, &words, error));
    if (encodes)
        TG_TRY(tg_read_windows(blueprint, streams, count, mix ? TG_STREAMS : 1,
                               trainer->task->threads, &windows, NULL, error));
    tape->training = true;
    /* A step goes in parts whose gradients add up. */
    for (tg_network_batch batch = {&words, 0, count}; batch.first < count;
         batch.first += batch.count) {
        const size_t *part = ids + batch.first;
        tg_tensor *mixed = NULL;
        if (encodes)
            mixed = encode_batch(trainer, part, &windows, mix, &batch);
        else if (trainer->frozen)
            batch.vectors = tg_gather(tape, tg_constant(tape, trainer->bank), part, batch.count);
        add_losses(trainer, part, batch, mixed, 1 / (float)count);
        tg_tape_backward(tape);
        TG_TRY(tg_tape_finish(tape, error));
    }
    trainer->stale_steps++;
done:
    tg_word_rows_free(&words);
    tg_windows_free(&windows);
    return status;
}
