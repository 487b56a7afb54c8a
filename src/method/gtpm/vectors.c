#include "method/gtpm/vectors.h"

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
