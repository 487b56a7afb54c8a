#include "method/gtpm/anonymous.h"

#include <omp.h>

#include "method/gtpm/embedding.h"
#include "method/gtpm/search.h"
#include "method/gtpm/vectors.h"
#include "method/stored_floats.h"
#include "method/stored_settings.h"
#include "method/supervision.h"
#include "method/workspaces.h"
#include "model/stored_weights.h"

static const char *const setting_names[] = {"precision"};
static const tg_setting_list settings = {"mlp", setting_names, TG_COUNT(setting_names)};

/* A cell that few walks reach is not blown up beyond this share of the mean variance. */
static const double VARIANCE_FLOOR = 1e-3;

typedef struct {
    tg_gtpm_embedding embedding;
    const float *scaling; /* [2, width]: the MLP reads (vector - row 0) x row 1 */
    tg_parameters weights;
    tg_mlp mlp;
    tg_workspaces workspaces;
} model;

/* `scaling` starts zeroed. */
static void measure_scaling(const float *vectors, size_t count, size_t width, float *scaling) {
    float *mean = scaling, *variance = scaling + width;
    for (size_t d = 0; d < count; d++) /* Welford's updates */
        for (size_t i = 0; i < width; i++) {
            float x = vectors[d * width + i], change = x - mean[i];
            mean[i] += change / (float)(d + 1);
            variance[i] += change * (x - mean[i]) / (float)count;
        }
    double least = 0;
    for (size_t i = 0; i < width; i++)
        least += VARIANCE_FLOOR * variance[i] / (double)width;
    for (size_t i = 0; i < width; i++)
        scaling[width + i] = least > 0 ? (float)(1 / sqrt(variance[i] + least)) : 1;
}

static void apply_scaling(const float *scaling, size_t count, size_t width, float *vectors) {
    for (size_t d = 0; d < count; d++)
        for (size_t i = 0; i < width; i++)
            vectors[d * width + i] = (vectors[d * width + i] - scaling[i]) * scaling[width + i];
}

static tg_status fit(const tg_task *task, tg_archive *archive, tg_held_out *held_out,
                     tg_error *error) {
    double started = omp_get_wtime();
    size_t train = task->train_count, valid = task->valid_count;
    tg_gtpm_embedding embedding;
    TG_CHECK(tg_gtpm_embedding_fit(task, archive, error));
    TG_CHECK(tg_gtpm_embedding_open(archive, &embedding, error));
    TG_CHECK(tg_settings_store(&settings, task->options, archive, error));
    TG_CHECK(tg_held_out_new(task, train, valid, held_out, error));

    tg_status status;
    size_t width = embedding.width;
    float *vectors = NULL, *scaling;
    TG_TRY(tg_add_floats(archive, "mlp.scaling", 2, width, &scaling, error));
    TG_TRY(TG_NEW(vectors, (train + valid) * width, error));
    TG_TRY(tg_gtpm_embed(&embedding, task->texts, train, task->threads, vectors, NULL, error));
    TG_TRY(tg_gtpm_embed(&embedding, task->texts + train, valid, task->threads,
                         vectors + train * width, held_out->scores.known, error));
    measure_scaling(vectors, task->options->standardize ? train : 0, width, scaling);
    apply_scaling(scaling, train + valid, width, vectors);
    status = tg_mlp_search(task, vectors, width, started, archive, held_out->scores.logits, error);
done:
    free(vectors);
    return status;
}

static void close_model(void *state) {
    model *m = state;
    tg_device *device = m->weights.device;
    tg_workspaces_free(&m->workspaces);
    tg_parameters_free(&m->weights);
    tg_device_close(device);
    free(m);
}

static tg_status open_parts(const tg_archive *archive, size_t classes, model *m, tg_error *error) {
    tg_options options;
    TG_CHECK(tg_settings_open(&settings, archive, &options, error));
    TG_CHECK(tg_gtpm_embedding_open(archive, &m->embedding, error));
    TG_CHECK(tg_open_floats(archive, "mlp.scaling", 2, m->embedding.width, &m->scaling, error));
    m->workspaces.ceiling = tg_precision_ceiling(&options);
    m->weights = (tg_parameters){NULL, false, tg_stored_weights, archive};
    TG_CHECK(tg_cpu_open(m->workspaces.ceiling, 1, &m->weights.device, error));
    m->mlp = tg_mlp_declare(&m->weights, NULL, m->embedding.width, classes);
    tg_error cause;
    if (tg_device_check(m->weights.device, &cause) != TG_OK)
        return tg_fail(error, cause.status, "%s: %s", tg_archive_source(archive), cause.message);
    return TG_OK;
}

static tg_status open_model(const tg_archive *archive, const tg_opening *opening, void **state,
                            tg_error *error) {
    size_t classes = opening->classes;
    model *m;
    TG_CHECK(TG_NEW(m, 1, error));
    tg_workspaces_init(&m->workspaces);
    tg_status status = open_parts(archive, classes, m, error);
    if (status == TG_OK)
        *state = m;
    else
        close_model(m);
    return status;
}

static tg_status score(void *state, const tg_text *texts, size_t count, int threads,
                       tg_scores scores, tg_error *error) {
    model *m = state;
    tg_status status;
    tg_tape *tape;
    float *vectors = NULL;
    TG_TRY(TG_NEW(vectors, count * m->embedding.width, error));
    TG_TRY(tg_gtpm_embed(&m->embedding, texts, count, threads, vectors, scores.known, error));
    apply_scaling(m->scaling, count, m->embedding.width, vectors);
    TG_TRY(tg_borrow_tape(&m->workspaces, threads, &tape, error));
    status = tg_mlp_score(tape, &m->mlp, vectors, count, scores.logits, error);
    tg_return_tape(&m->workspaces, tape);
done:
    free(vectors);
    return status;
}

static tg_embedder embedder(void *state) {
    return tg_gtpm_embedder(&((model *)state)->embedding);
}

const tg_family tg_anonymous_walk_family = {fit, open_model, score, close_model, embedder};
