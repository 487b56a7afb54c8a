/* Vectors of texts and of words. */
#include <math.h>

#include "api/model.h"
#include "base/memory.h"
#include "base/threads.h"

enum { CHUNK_TEXTS = 4096 }; /* embedded at once, which bounds the scratch memory */

const tg_embedder *tg_model_embedder(const tg_model *model) {
    return &model->embedder;
}

size_t tg_embedder_width(const tg_embedder *embedder) {
    return embedder->width;
}

static tg_status check_finite(const float *values, size_t count, tg_error *error) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return tg_fail(error, TG_ERROR_NUMERIC,
                           "the model's vectors are not finite; train it again");
    return TG_OK;
}

tg_status tg_embed(const tg_embedder *embedder, const tg_text *texts, size_t count, int threads,
                   float *vectors, tg_error *error) {
    tg_text *trimmed;
    tg_status status;
    TG_TRY(TG_NEW(trimmed, TG_MIN(count, CHUNK_TEXTS), error));
    for (size_t first = 0; first < count; first += CHUNK_TEXTS) {
        size_t size = TG_MIN(CHUNK_TEXTS, count - first);
        float *part = vectors + first * embedder->width;
        TG_TRY(embedder->embed(embedder->state, tg_trim_texts(texts + first, size, trimmed), size,
                               tg_thread_count(threads), part, error));
        TG_TRY(check_finite(part, size * embedder->width, error));
    }
done:
    free(trimmed);
    return status;
}

tg_status tg_embedder_word_shape(const tg_embedder *embedder, size_t *count, size_t *width,
                                 tg_error *error) {
    if (!embedder->words)
        return tg_fail(error, TG_ERROR_UNSUPPORTED,
                       "this model has no word vectors; train one with gtpm, gtpm-class or a graph "
                       "network (textgcn, bertgcn, xlgnet), or embed the texts with no model");
    *count = embedder->words->count;
    *width = embedder->word_width;
    return TG_OK;
}

tg_text tg_embedder_word(const tg_embedder *embedder, size_t index) {
    bool exists = embedder->words && index < embedder->words->count;
    return exists ? tg_vocabulary_string(embedder->words, index) : (tg_text){"", 0};
}

tg_status tg_embed_words(const tg_embedder *embedder, size_t first, size_t count, float *vectors,
                         tg_error *error) {
    size_t words, width;
    TG_CHECK(tg_embedder_word_shape(embedder, &words, &width, error));
    if (first > words || count > words - first)
        return tg_fail(error, TG_ERROR_ARGUMENT, "there are %zu words, so not %zu from word %zu",
                       words, count, first);
    if (!count)
        return TG_OK;
    if (embedder->word_vectors)
        memcpy(vectors, embedder->word_vectors + first * width, count * width * sizeof *vectors);
    else
        TG_CHECK(embedder->embed_words(embedder->state, first, count, vectors, error));
    return check_finite(vectors, count * width, error);
}
