/* From the vectors of a text's words to the text's. */
#include <omp.h>
#include <xxhash.h>

#include "base/memory.h"
#include "graph/tfidf.h"
#include "method/gtpm/embedding.h"

enum { WALKED_AT_ONCE = 64 };

/* One text: its distinct words, how often each occurs, and the weight of all its occurrences. */
typedef struct {
    size_t size;
    const int32_t *words;
    const float *counts, *weights;
} bag;

static void absorb(const tg_gtpm_embedding *embedding, const float *restrict word, float weight,
                   float *restrict text) {
    size_t width = embedding->width;
    if (embedding->pooling == TG_POOL_MAX)
        for (size_t i = 0; i < width; i++)
            text[i] = TG_MAX(text[i], word[i]);
    else
        for (size_t i = 0; i < width; i++)
            text[i] += weight * word[i];
}

/* The text's own words seed its walks, so its vector is the same in any batch. */
static void pool_fresh_walks(const tg_gtpm_embedding *embedding, bag text, float *matrices,
                             float *out) {
    tg_random random = {
        XXH3_64bits_withSeed(text.words, text.size * sizeof *text.words, embedding->seed)};
    int32_t starts[WALKED_AT_ONCE];
    float weights[WALKED_AT_ONCE];
    for (size_t e = 0, taken = 0; e < text.size;) {
        size_t count = 0;
        for (; count < WALKED_AT_ONCE && e < text.size; count++) {
            starts[count] = text.words[e];
            weights[count] = text.weights[e] / text.counts[e];
            if ((float)++taken >= text.counts[e]) {
                taken = 0;
                e++;
            }
        }
        tg_walk_from(&embedding->graph, embedding->plan, starts, count, &random, matrices);
        for (size_t i = 0; i < count; i++)
            absorb(embedding, matrices + i * embedding->width, weights[i], out);
    }
}

static void pool(const tg_gtpm_embedding *embedding, bag text, float *matrices, float *out) {
    size_t width = embedding->width;
    memset(out, 0, width * sizeof *out);
    if (embedding->graph.start)
        pool_fresh_walks(embedding, text, matrices, out);
    else
        for (size_t e = 0; e < text.size; e++)
            absorb(embedding, embedding->word_vectors + (size_t)text.words[e] * width,
                   text.weights[e], out);
    float total = 0;
    for (size_t e = 0; e < text.size; e++)
        total += text.weights[e];
    /* TF-IDF weights have length 1, not sum 1. Without the centring, what all matrices have in
     * common would grow with the text and drown the rest. */
    if (embedding->pooling == TG_POOL_TFIDF)
        absorb(embedding, embedding->centre, -total, out);
    else if (embedding->pooling == TG_POOL_MEAN && total > 0)
        for (size_t i = 0; i < width; i++)
            out[i] /= total;
}

tg_status tg_gtpm_embed(const tg_gtpm_embedding *embedding, const tg_text *texts, size_t count,
                        int threads, float *vectors, float *known, tg_error *error) {
    size_t words = embedding->lexicon.stems.count, width = embedding->width;
    size_t scratch_size = embedding->graph.start ? WALKED_AT_ONCE * width : 0;
    tg_status status;
    tg_stemmed stemmed = {0};
    tg_csr counts = {0}, tfidf = {0};
    float *scratch = NULL;
    TG_TRY(tg_read_stems(&embedding->lexicon, texts, count, threads, &stemmed, known, error));
    TG_TRY(tg_term_counts(&stemmed.documents, words, threads, &counts, error));
    if (embedding->pooling == TG_POOL_TFIDF)
        TG_TRY(tg_unit_tfidf(&stemmed.documents, words, embedding->idf, threads, &tfidf, error));
    TG_TRY(TG_NEW(scratch, scratch_size * (size_t)threads, error));
    const float *weights = tfidf.value ? tfidf.value : counts.value;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 16) if (count > 16)
    for (size_t d = 0; d < count; d++) {
        size_t at = counts.start[d];
        bag text = {tg_csr_row_size(&counts, d), counts.column + at, counts.value + at,
                    weights + at};
        pool(embedding, text, scratch + scratch_size * (size_t)omp_get_thread_num(),
             vectors + d * width);
    }
done:
    tg_stemmed_free(&stemmed);
    tg_csr_free(&counts);
    tg_csr_free(&tfidf);
    free(scratch);
    return status;
}
