/* The neural methods, and prediction with a saved one. */
#include <pthread.h>

#include "method/neural/fit.h"
#include "model/stored_weights.h"

/* The weights are shared. Each concurrent caller borrows a tape, with its device, for one call. */
typedef struct workspace {
    tg_tape tape;
    struct workspace *next;
} workspace;

typedef struct {
    tg_network network;
    tg_device *device; /* holds the weights */
    pthread_mutex_t lock;
    workspace *idle;
} model;

static void close_model(void *state) {
    model *m = state;
    while (m->idle) {
        workspace *w = m->idle;
        m->idle = w->next;
        tg_tape_free(&w->tape);
        tg_device_close(w->tape.device);
        free(w);
    }
    tg_network_free(&m->network);
    tg_device_close(m->device);
    pthread_mutex_destroy(&m->lock);
    free(m);
}

static tg_status open_model(const tg_archive *archive, size_t classes, bool multi_label,
                            void **state, tg_error *error) {
    tg_status status;
    tg_error cause;
    model *m;
    TG_CHECK(TG_NEW(m, 1, error));
    pthread_mutex_init(&m->lock, NULL);
    const char *source = tg_archive_source(archive);
    TG_TRY(tg_blueprint_open(archive, source, classes, multi_label, &m->network.blueprint, error));
    TG_TRY(tg_network_device(&m->network.blueprint, 1, &m->device, error));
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

static tg_status borrow_workspace(model *m, workspace **out, tg_error *error) {
    pthread_mutex_lock(&m->lock);
    workspace *w = m->idle;
    if (w)
        m->idle = w->next;
    pthread_mutex_unlock(&m->lock);
    if (!w) {
        TG_CHECK(TG_NEW(w, 1, error));
        tg_status status = tg_network_device(&m->network.blueprint, 1, &w->tape.device, error);
        if (status != TG_OK) {
            free(w);
            return status;
        }
    }
    *out = w;
    return TG_OK;
}

static tg_status score(void *state, const tg_text *texts, size_t count, int threads,
                       tg_scores scores, tg_error *error) {
    model *m = state;
    workspace *w;
    TG_CHECK(borrow_workspace(m, &w, error));
    w->tape.device->threads = threads;
    tg_status status = tg_network_score(&w->tape, &m->network, texts, count, scores, error);
    pthread_mutex_lock(&m->lock);
    w->next = m->idle;
    m->idle = w;
    pthread_mutex_unlock(&m->lock);
    return status;
}

static const tg_family neural = {tg_neural_fit, open_model, score, close_model};

#define PLAIN_GCN "graph=gcn graph_width=200 graph_dropout=0.5 graph_norm=false word_rate=0 "

const tg_method tg_neural_methods[] = {
    {"xlgnet", &neural, ""},
    {"encoder", &neural, "graph=none mix_share=0"},
    {"bertgcn", &neural, PLAIN_GCN "mix_share=0 lambda=0.7 branch_loss=0"},
    {"textgcn", &neural,
     PLAIN_GCN "encoder=none graph_rate=0.02 batch_size=0 epochs=200 patience=10 "
               "schedule=constant warmup=0 clip=0"},
    {0},
};
