#include "model/graph_net.h"

#include <stdio.h>

enum { GCN_STEPS = 2 };

void tg_graph_net_declare(tg_graph_net *net, const tg_graph_config *config, tg_parameters *set,
                          tg_graph_groups groups) {
    *net = (tg_graph_net){.config = *config};
    size_t width = config->width;
    if (config->input_width)
        net->input =
            tg_declare_dense(set, groups.ends, "graph.input", config->input_width, width, true);
    for (size_t step = 0; step < (config->deep ? config->layers : GCN_STEPS); step++) {
        char name[32];
        snprintf(name, sizeof name, "graph.%zu", step);
        if (config->deep)
            net->layers[step] = tg_declare_dense(set, groups.layers, name, width, width, false);
        net->word_states[step] = tg_declare(
            set, (tg_parameter_spec){TG_STATE, config->words, width}, "%s.word_states", name);
    }
    if (config->norm)
        net->norm = tg_declare_norm(set, groups.ends, "graph.norm", width, 1e-5F);
    if (config->word_vectors) {
        tg_parameter_spec vectors = {TG_TABLE, config->words, width, 0, 0, groups.word_vectors};
        net->word_vectors = tg_declare(set, vectors, "graph.word_vectors");
    }
    net->output = tg_declare_dense(set, groups.ends, "graph.output", width, config->classes, true);
}

/* P h */
static tg_tensor *propagate(tg_tape *tape, const tg_graph_net *net, const tg_neighbours *neighbours,
                            size_t step, tg_tensor *h) {
    tg_tensor *cache = net->word_states[step];
    size_t words = net->config.words;
    if (!neighbours->whole) {
        tg_tensor *from_words = tg_combine(tape, neighbours->links, cache);
        return tg_blend(tape, 1, from_words, 1, tg_combine(tape, neighbours->self_loops, h));
    }
    if (neighbours->refresh)
        tg_scatter(tape, cache->value, NULL,
                   tg_slice(tape, h, neighbours->whole->rows - words, words));
    return tg_propagate(tape, neighbours->whole, h);
}

/* BertGCN's P drop(ELU(P X W + b)); over one-hot nodes, TextGCN's P drop(ReLU(P W)). */
static tg_tensor *gcn(tg_tape *tape, const tg_graph_net *net, const tg_neighbours *neighbours,
                      tg_tensor *x) {
    bool one_hot = !net->input.weight;
    tg_tensor *h = one_hot ? x : tg_linear(tape, x, net->input.weight, NULL);
    h = propagate(tape, net, neighbours, 0, h);
    if (!one_hot)
        h = tg_blend(tape, 1, h, 1, tg_repeat(tape, net->input.bias, h->value.rows));
    h = tg_activate(tape, h, one_hot ? TG_RELU : TG_ELU, net->config.dropout);
    return propagate(tape, net, neighbours, 1, h);
}

/* S = (1 - alpha) P drop(H) + alpha H0;  H = ReLU((1 - beta) S + beta S W), beta = log(theta / l +
 * 1). */
static tg_tensor *gcnii(tg_tape *tape, const tg_graph_net *net, const tg_neighbours *neighbours,
                        tg_tensor *x) {
    const tg_graph_config *config = &net->config;
    if (net->input.weight)
        x = tg_apply(tape, net->input, tg_drop(tape, x, config->dropout));
    tg_tensor *first = tg_activate(tape, x, TG_RELU, 0), *h = first;
    const struct tg_node *mark = tape->newest;
    for (size_t step = 0; step < config->layers; step++) {
        float beta = logf(config->theta / (float)(step + 1) + 1);
        h = propagate(tape, net, neighbours, step, tg_drop(tape, h, config->dropout));
        h = tg_blend(tape, 1 - config->alpha, h, config->alpha, first);
        h = tg_blend(tape, 1 - beta, h, beta, tg_apply(tape, net->layers[step], h));
        h = tg_tape_sweep(tape, mark, tg_activate(tape, h, TG_RELU, 0));
    }
    return h;
}

tg_tensor *tg_graph_states(tg_tape *tape, const tg_graph_net *net, const tg_neighbours *neighbours,
                           tg_tensor *inputs) {
    return (net->config.deep ? gcnii : gcn)(tape, net, neighbours, inputs);
}

tg_tensor *tg_graph_logits(tg_tape *tape, const tg_graph_net *net, tg_tensor *states,
                           const tg_csr *bags) {
    const tg_graph_config *config = &net->config;
    if (states && config->norm)
        states = tg_layer_norm(tape, states, 0, NULL, &net->norm);
    if (bags) {
        tg_tensor *words = tg_combine(tape, bags, net->word_vectors);
        states = states ? tg_blend(tape, 1, states, 1, words) : words;
    }
    if (config->deep)
        states = tg_drop(tape, states, config->dropout);
    return tg_logits(tape, states, net->output.weight, net->output.bias);
}
