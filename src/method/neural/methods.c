/* The neural methods, and prediction with a saved one. */
#include "method/neural/fit.h"
#include "method/workspaces.h"
#include "model/stored_weights.h"

typedef struct {
    tg_network network;
    tg_device *device; /* holds the weights */
    tg_workspaces workspaces;
} model;

static void close_model(void *state) {
    model *m = state;
    tg_workspaces_free(&m->workspaces);
    tg_network_free(&m->network);
    tg_device_close(m->device);
    free(m);
}

static tg_status open_model(const tg_archive *archive, size_t classes, bool multi_label,
                            void **state, tg_error *error) {
    tg_status status;
    tg_error cause;
    model *m;
    TG_CHECK(TG_NEW(m, 1, error));
    tg_workspaces_init(&m->workspaces);
    const char *source = tg_archive_source(archive);
    TG_TRY(tg_blueprint_open(archive, source, classes, multi_label, &m->network.blueprint, error));
    TG_TRY(tg_network_device(&m->network.blueprint, 1, &m->device, error));
    m->workspaces.ceiling = tg_precision_ceiling(&m->network.blueprint.options);
    m->network.parameters = (tg_parameters){m->device, false, tg_stored_weights, archive};
    status = tg_network_declare(&m->network, &cause);
    if (status != TG_OK)
        tg_describe_error(error, status, "%s: %s", source, cause.message);
done:
    if (status == TG_OK)
        *state = m;
    else
        close_model(m);
    return status;
}

static tg_status score(void *state, const tg_text *texts, size_t count, int threads,
                       tg_scores scores, tg_error *error) {
    model *m = state;
    tg_tape *tape;
    TG_CHECK(tg_borrow_tape(&m->workspaces, threads, &tape, error));
    tg_status status = tg_network_score(tape, &m->network, texts, count, scores, error);
    tg_return_tape(&m->workspaces, tape);
    return status;
}

static tg_status embed(void *state, const tg_text *texts, size_t count, int threads, float *vectors,
                       tg_error *error) {
    model *m = state;
    tg_tape *tape;
    TG_CHECK(tg_borrow_tape(&m->workspaces, threads, &tape, error));
    tg_status status = tg_network_embed(tape, &m->network, texts, count, vectors, error);
    tg_return_tape(&m->workspaces, tape);
    return status;
}

static tg_status embed_words(void *state, size_t first, size_t count, float *vectors,
                             tg_error *error) {
    model *m = state;
    tg_tape *tape;
    TG_CHECK(tg_borrow_tape(&m->workspaces, 1, &tape, error));
    tg_status status = tg_network_embed_words(tape, &m->network, first, count, vectors, error);
    tg_return_tape(&m->workspaces, tape);
    return status;
}

static tg_embedder embedder(void *state) {
    const tg_network *network = &((model *)state)->network;
    return (tg_embedder){.state = state,
                         .width = tg_network_width(network),
                         .embed = embed,
                         .words = tg_has_graph(network) ? &network->blueprint.vocabulary : NULL,
                         .word_width = network->graph.config.width,
                         .embed_words = embed_words};
}

static const tg_family neural = {tg_neural_fit, open_model, score, close_model, embedder};

/* TextGCN needs its patience: on uneven classes its accuracy dips for dozens of early epochs. */
#define PLAIN_GCN "graph=gcn graph_width=200 graph_dropout=0.5 graph_norm=false word_rate=0 "

const tg_method tg_neural_methods[] = {
    {"xlgnet", &neural, ""},
    {"encoder", &neural, "graph=none mix_share=0"},
    {"bertgcn", &neural, PLAIN_GCN "mix_share=0 lambda=0.7 branch_loss=0"},
    {"textgcn", &neural,
     PLAIN_GCN "encoder=none graph_rate=0.02 batch_size=0 epochs=200 patience=50 "
               "schedule=constant warmup=0 clip=0"},
    {0},
};
