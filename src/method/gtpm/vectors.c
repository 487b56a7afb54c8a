#include "method/gtpm/vectors.h"

#include "method/gtpm/classes.h"

static tg_status pool_matrices(void *state, const tg_text *texts, size_t count, int threads,
                               float *vectors, tg_error *error) {
    return tg_gtpm_embed(state, texts, count, threads, vectors, NULL, error);
}

tg_embedder tg_gtpm_embedder(tg_gtpm_embedding *embedding) {
    return (tg_embedder){.state = embedding,
                         .width = embedding->width,
                         .embed = pool_matrices,
                         .words = &embedding->lexicon.stems,
                         .word_width = embedding->width,
                         .word_vectors = embedding->word_vectors};
}

static tg_status score_classes(void *state, const tg_text *texts, size_t count, int threads,
                               float *vectors, tg_error *error) {
    tg_scores scores = {vectors};
    TG_CHECK(TG_NEW(scores.known, count, error));
    tg_status status = tg_class_walk_family.score(state, texts, count, threads, scores, error);
    free(scores.known);
    return status;
}

tg_embedder tg_class_walk_embedder(void *state) {
    const tg_class_walk_model *model = state;
    return (tg_embedder){.state = state,
                         .width = model->classes,
                         .embed = score_classes,
                         .words = &model->nodes.lexicon.stems,
                         .word_width = model->classes,
                         .word_vectors = model->table};
}
