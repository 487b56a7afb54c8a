#include "method/linear/vectors.h"

#include "base/memory.h"
#include "base/random.h"
#include "method/linear/predict.h"

/* Each word adds to 4 of the 256 columns, with random signs: a sparse projection, which keeps
 * lengths and cosines on average. */
enum { COLUMN_BITS = 8, COLUMNS = 1 << COLUMN_BITS, COLUMNS_PER_WORD = 4 };
static const float WORD_SHARE = 0.5F; /* 1 / sqrt(COLUMNS_PER_WORD) */

typedef struct {
    size_t classes;
    const float *logits;
    float *vectors;
} embedding;

static void embed_one(void *context, size_t index, const tg_text_vector *text) {
    const embedding *job = context;
    float *scores = job->vectors + index * (job->classes + COLUMNS), *words = scores + job->classes;
    memcpy(scores, job->logits + index * job->classes, job->classes * sizeof *scores);
    memset(words, 0, COLUMNS * sizeof *words);
    for (size_t t = 0; t < text->bag.words.count; t++) {
        if (!text->bag.words.items[t].is_word || !text->rows[t])
            continue;
        uint64_t bits = tg_random_next(&(tg_random){text->rows[t]});
        for (int i = 0; i < COLUMNS_PER_WORD; i++, bits >>= COLUMN_BITS + 1)
            words[bits % COLUMNS] += (bits & COLUMNS ? WORD_SHARE : -WORD_SHARE) * text->values[t];
    }
}

static tg_status embed(void *state, const tg_text *texts, size_t count, int threads, float *vectors,
                       tg_error *error) {
    const tg_weight_table *table = state;
    float *known; /* then the logits */
    TG_CHECK(TG_NEW(known, count * (1 + table->classes), error));
    tg_scores scores = {known + count, known};
    tg_status status = tg_weight_table_score(table, texts, count, threads, scores, error);
    if (status == TG_OK)
        status = tg_weight_table_read(table, texts, count, threads, embed_one,
                                      &(embedding){table->classes, scores.logits, vectors}, error);
    free(known);
    return status;
}

tg_embedder tg_linear_embedder(void *state) {
    const tg_weight_table *table = state;
    return (tg_embedder){.state = state, .width = table->classes + COLUMNS, .embed = embed};
}
