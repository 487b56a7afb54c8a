#include "method/neural/network.h"

#include "method/supervision.h"

/* Texts are read this many at a time, which bounds the memory of their tokens and words. */
enum { READ_AT_ONCE = 1024 };

tg_status tg_network_declare(tg_network *network, tg_error *error) {
    const tg_blueprint *blueprint = &network->blueprint;
    const tg_options *options = &blueprint->options;
    const tg_network_groups *groups = &network->groups;
    tg_parameters *set = &network->parameters;
    size_t width = blueprint->encoder.width;
    if (tg_has_encoder(network)) {
        tg_encoder_declare(&network->encoder, &blueprint->encoder, blueprint->limits, set,
                           &groups->encoder);
        network->head =
            tg_declare_dense(set, &groups->head, "head", width, blueprint->classes, true);
    }
    if (tg_has_graph(network)) {
        tg_graph_config config = {
            .deep = tg_is(options->graph, "gcnii"),
            .layers = (size_t)options->graph_layers,
            .input_width = width,
            .width = (size_t)options->graph_width,
            .words = blueprint->vocabulary.count,
            .classes = blueprint->classes,
            .alpha = (float)options->graph_alpha,
            .theta = (float)options->graph_theta,
            .dropout = (float)options->graph_dropout,
            .norm = options->graph_norm,
            .word_vectors = options->word_rate > 0,
        };
        tg_graph_net_declare(
            &network->graph, &config, set,
            (tg_graph_groups){&groups->graph_ends, &groups->graph_layers, &groups->word_vectors});
    }
    return tg_device_check(set->device, error);
}

void tg_network_free(tg_network *network) {
    tg_parameters_free(&network->parameters);
    tg_blueprint_close(&network->blueprint);
}

static tg_csr batch_rows(const tg_csr *matrix, const tg_network_batch *batch) {
    return (tg_csr){batch->count, matrix->cols, matrix->start + batch->first, matrix->column,
                    matrix->value};
}

tg_tensor *tg_attached_states(tg_tape *tape, const tg_network *network,
                              const tg_network_batch *batch) {
    size_t count = batch->count;
    tg_csr links = batch_rows(&batch->words->links, batch);
    tg_csr *self_loops = tg_tape_csr(tape, count, count, count);
    for (size_t r = 0; self_loops && r < count; r++) {
        tg_csr_begin_row(self_loops, r);
        tg_csr_append(self_loops, r, r, batch->words->self_loops[batch->first + r]);
    }
    /* Among one-hot nodes, a new text has no input of its own. */
    tg_tensor *inputs =
        batch->vectors ? batch->vectors : tg_zeros(tape, count, network->graph.config.width);
    return tg_graph_states(tape, &network->graph,
                           &(tg_neighbours){.links = &links, .self_loops = self_loops}, inputs);
}

tg_tensor *tg_graph_opinion(tg_tape *tape, const tg_network *network, tg_tensor *states,
                            const tg_network_batch *words) {
    tg_csr bags = words ? batch_rows(&words->words->bags, words) : (tg_csr){0};
    tg_tensor *logits = tg_graph_logits(tape, &network->graph, states, words ? &bags : NULL);
    return tg_probabilities(tape, logits, network->blueprint.multi_label);
}

tg_opinions tg_classify(tg_tape *tape, const tg_network *network, const tg_network_batch *batch,
                        tg_tensor *graph_states) {
    tg_opinions p = {0};
    if (tg_has_encoder(network)) {
        tg_tensor *logits =
            tg_logits(tape, batch->vectors, network->head.weight, network->head.bias);
        p.fused = p.encoder = tg_probabilities(tape, logits, network->blueprint.multi_label);
    }
    if (tg_has_graph(network)) {
        p.states = graph_states;
        p.fused = p.graph = tg_graph_opinion(tape, network, graph_states,
                                             network->graph.word_vectors ? batch : NULL);
    }
    if (p.encoder && p.graph) {
        float lambda = (float)network->blueprint.options.lambda;
        p.fused = tg_blend(tape, lambda, p.graph, 1 - lambda, p.encoder);
    }
    return p;
}

static void to_logits(float *p, size_t count, bool multi_label) {
    for (size_t i = 0; i < count; i++)
        p[i] = logf(multi_label ? p[i] / fmaxf(1 - p[i], TG_PROBABILITY_MARGIN) : p[i]);
}

/* What a pass over some texts gives. One of `probabilities` and `vectors` is NULL. */
typedef struct {
    float *probabilities, *known, *vectors;
    size_t width; /* of a row of that one */
    bool *cut;    /* optional */
} results;

static void run_batch(tg_tape *tape, const tg_network *network, const tg_network_batch *batch,
                      results out) {
    size_t offset = batch->first * out.width;
    if (out.vectors) {
        tg_output(tape, batch->vectors ? batch->vectors : tg_attached_states(tape, network, batch),
                  out.vectors + offset);
        return;
    }
    tg_tensor *states = tg_has_graph(network) ? tg_attached_states(tape, network, batch) : NULL;
    tg_output(tape, tg_classify(tape, network, batch, states).fused, out.probabilities + offset);
}

static tg_status run_some(tg_tape *tape, const tg_network *network, const tg_text *texts,
                          size_t count, results out, tg_error *error) {
    const tg_blueprint *blueprint = &network->blueprint;
    int threads = tape->device->threads;
    tg_status status;
    tg_word_rows words = {0};
    tg_windows windows = {0};
    tape->training = false;
    TG_TRY(tg_read_words(blueprint, texts, count, threads, &words, out.known, error));
    if (tg_has_encoder(network))
        TG_TRY(tg_read_windows(blueprint, texts, count, 1, threads, &windows, out.cut, error));
    for (tg_network_batch batch = {&words, 0, count}; batch.first < count;
         batch.first += batch.count) {
        if (tg_has_encoder(network)) {
            tg_windows part = tg_next_batch(blueprint, &windows, batch.first);
            batch.count = part.texts;
            batch.vectors = tg_encode(tape, &network->encoder, &part, NULL);
        }
        run_batch(tape, network, &batch, out);
        TG_TRY(tg_tape_finish(tape, error));
    }
done:
    tg_word_rows_free(&words);
    tg_windows_free(&windows);
    return status;
}

tg_status tg_network_score(tg_tape *tape, const tg_network *network, const tg_text *texts,
                           size_t count, tg_scores scores, tg_error *error) {
    size_t classes = network->blueprint.classes;
    for (size_t first = 0; first < count; first += READ_AT_ONCE) {
        tg_scores rows = tg_scores_from(scores, first, classes);
        results part = {rows.logits, rows.known, .width = classes, .cut = rows.cut};
        TG_CHECK(run_some(tape, network, texts + first, TG_MIN(READ_AT_ONCE, count - first), part,
                          error));
    }
    to_logits(scores.logits, count * classes, network->blueprint.multi_label);
    return TG_OK;
}

tg_status tg_network_embed(tg_tape *tape, const tg_network *network, const tg_text *texts,
                           size_t count, float *vectors, tg_error *error) {
    size_t width = tg_network_width(network);
    for (size_t first = 0; first < count; first += READ_AT_ONCE) {
        results part = {.vectors = vectors + first * width, .width = width};
        TG_CHECK(run_some(tape, network, texts + first, TG_MIN(READ_AT_ONCE, count - first), part,
                          error));
    }
    return TG_OK;
}

tg_status tg_network_embed_words(tg_tape *tape, const tg_network *network, size_t first,
                                 size_t count, float *vectors, tg_error *error) {
    size_t last = 0;
    while (last + 1 < TG_MAX_GRAPH_LAYERS && network->graph.word_states[last + 1])
        last++;
    tape->training = false;
    tg_output(tape, tg_slice(tape, network->graph.word_states[last], first, count), vectors);
    return tg_tape_finish(tape, error);
}
