/* Prediction with gtpm-class. folds.c fits it. */
#include "method/gtpm/classes.h"

#include <omp.h>

#include "method/gtpm/nodes.h"
#include "method/gtpm/profiles.h"
#include "method/stored_floats.h"
#include "method/workspaces.h"

/* A text's logits are its node weights times `table`, plus `transition_weight`
 * times its class transitions under `profiles`. */
typedef struct {
    tg_nodes nodes;
    size_t classes;
    const float *table;             /* [nodes, classes]; the words' rows come first */
    const float *profiles;          /* [words + 1, classes]: p(class | word), then the shares */
    const float *transition_weight; /* [1] */
    tg_workspaces workspaces;
} model;

static tg_status open_model(const tg_archive *archive, const tg_opening *opening, void **state,
                            tg_error *error) {
    size_t classes = opening->classes;
    model m = {.classes = classes}, *copy;
    TG_CHECK(tg_nodes_open(archive, &m.nodes, error));
    TG_CHECK(tg_open_floats(archive, "nodes.table", m.nodes.count, classes, &m.table, error));
    TG_CHECK(
        tg_open_floats(archive, "words.profiles", m.nodes.words + 1, classes, &m.profiles, error));
    TG_CHECK(tg_open_floats(archive, "transition_weight", 1, 1, &m.transition_weight, error));
    TG_CHECK(TG_NEW(copy, 1, error));
    *copy = m;
    tg_workspaces_init(&copy->workspaces);
    copy->workspaces.ceiling = TG_ISA_AVX512;
    *state = copy;
    return TG_OK;
}

static void close_model(void *state) {
    tg_workspaces_free(&((model *)state)->workspaces);
    free(state);
}

static tg_status add_transitions(const model *m, const tg_lists *documents, int threads,
                                 float *logits, tg_error *error) {
    size_t classes = m->classes, stride = TG_ROUND_UP(2 * classes, 32); /* whole cache lines */
    float *scratch;
    TG_CHECK(TG_NEW(scratch, stride * (size_t)threads, error));
#pragma omp parallel for num_threads(threads) schedule(dynamic, 64) if (documents->count > 64)
    for (size_t d = 0; d < documents->count; d++) {
        float *stays = scratch + stride * (size_t)omp_get_thread_num();
        tg_class_transitions(tg_list(documents, d), tg_list_size(documents, d), m->profiles,
                             m->profiles + m->nodes.words * classes, classes, stays + classes,
                             stays);
        for (size_t c = 0; c < classes; c++)
            logits[d * classes + c] += *m->transition_weight * stays[c];
    }
    free(scratch);
    return TG_OK;
}

static tg_status score(void *state, const tg_text *texts, size_t count, int threads,
                       tg_scores scores, tg_error *error) {
    model *m = state;
    tg_status status;
    tg_stemmed stemmed = {0};
    tg_csr weights = {0};
    tg_tape *tape;
    TG_TRY(tg_read_stems(&m->nodes.lexicon, texts, count, threads, &stemmed, scores.known, error));
    TG_TRY(tg_nodes_weigh(&m->nodes, &stemmed, threads, &weights, error));
    TG_TRY(tg_borrow_tape(&m->workspaces, threads, &tape, error));
    tg_multiply(tape->device, &weights, m->table, m->classes, scores.logits);
    tg_return_tape(&m->workspaces, tape);
    status = add_transitions(m, &stemmed.documents, threads, scores.logits, error);
done:
    tg_stemmed_free(&stemmed);
    tg_csr_free(&weights);
    return status;
}

static tg_status score_classes(void *state, const tg_text *texts, size_t count, int threads,
                               float *vectors, tg_error *error) {
    tg_scores scores = {vectors};
    TG_CHECK(TG_NEW(scores.known, count, error));
    tg_status status = score(state, texts, count, threads, scores, error);
    free(scores.known);
    return status;
}

/* Masked walks give one number for each class, so a text's vector is its class scores, and a word's
 * is what the word adds to them. */
static tg_embedder embedder(void *state) {
    const model *m = state;
    return (tg_embedder){.state = state,
                         .width = m->classes,
                         .embed = score_classes,
                         .words = &m->nodes.lexicon.stems,
                         .word_width = m->classes,
                         .word_vectors = m->table};
}

const tg_family tg_class_walk_family = {tg_class_walk_fit, open_model, score, close_model,
                                        embedder};
