/* T5: an encoder and a decoder of pre-norm blocks, with no biases but those of relative positions.
 * The decoder runs one token at a time, against a cache of keys and values. */
#pragma once

#include "base/lists.h"
#include "model/translator_config.h"
#include "nn/decoding.h"
#include "nn/parameters.h"
#include "store/archive.h"

typedef struct {
    tg_tensor *gain, *query, *key, *value, *projection;
} tg_translator_attention;

typedef struct {
    tg_translator_attention self, cross; /* only the decoder has `cross` */
    tg_tensor *gain, *up, *gate, *down;  /* `gate` is NULL unless the model is gated */
} tg_translator_layer;

typedef struct {
    tg_translator_layer layers[TG_MAX_TRANSLATOR_LAYERS];
    tg_matrix biases; /* for every layer's tg_cached_attention */
    tg_tensor *gain;
} tg_translator_stack;

typedef struct {
    tg_translator_config config;
    tg_tensor *tokens, *output;
    tg_translator_stack encoder, decoder;
    tg_memory cache[TG_MAX_TRANSLATOR_LAYERS]; /* for each layer of the decoder */
} tg_translator;

/* Fills a frozen set from the checkpoint, which must outlive it. Failures go to the set's device.
 */
void tg_translator_declare(tg_translator *translator, const tg_translator_config *config,
                           const tg_archive *checkpoint, size_t cache_rows, tg_parameters *set);

/* A translation under way. From `first_row`, the cache holds its source and then its output. */
typedef struct {
    size_t first_row;
    const int32_t *source;
    size_t source_length; /* at least 1 */
    size_t position;      /* how many tokens the decoder has read */
    size_t token;         /* the one that it reads next */
} tg_translation;

/* Encodes the sources into the cache. */
void tg_translator_begin(tg_tape *tape, const tg_translator *translator,
                         const tg_translation *translations, size_t count);
/* Reads each translation's token, and gives the logits of the next: f32 [count, vocabulary]. */
tg_tensor *tg_translator_step(tg_tape *tape, const tg_translator *translator,
                              const tg_translation *translations, size_t count);
