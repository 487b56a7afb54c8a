#include "model/translator.h"

#include <math.h>

#include "nn/ops.h"

static tg_tensor *norm(tg_tape *tape, const tg_translator *t, tg_tensor *h, tg_tensor *gain) {
    return tg_rms_norm(tape, h, gain, t->config.epsilon);
}

static tg_tensor *add_projected(tg_tape *tape, tg_tensor *h, tg_tensor *x, tg_tensor *weight) {
    return tg_blend(tape, 1, h, 1, tg_linear(tape, x, weight, NULL));
}

/* What some queries attend to. */
typedef struct {
    tg_memory memory;
    const tg_key_range *ranges;
    tg_matrix biases;
} context;

/* h + attention, where x is h normalised. */
static tg_tensor *attend(tg_tape *tape, const tg_translator *t, const tg_translator_attention *a,
                         tg_tensor *h, tg_tensor *x, context to) {
    tg_tensor *attended = tg_attend_cached(tape, tg_linear(tape, x, a->query, NULL), to.memory,
                                           to.ranges, t->config.heads, to.biases);
    return add_projected(tape, h, attended, a->projection);
}

static tg_tensor *feed_forward(tg_tape *tape, const tg_translator *t,
                               const tg_translator_layer *layer, tg_tensor *h) {
    tg_tensor *x = norm(tape, t, h, layer->gain), *up = tg_linear(tape, x, layer->up, NULL);
    tg_tensor *inner = layer->gate ? tg_gate(tape, tg_linear(tape, x, layer->gate, NULL), up)
                                   : tg_activate(tape, up, TG_RELU, 0);
    return add_projected(tape, h, inner, layer->down);
}

/* Writes the keys and values of x into these rows of a cache. */
static void remember(tg_tape *tape, const tg_translator_attention *a, tg_tensor *x, tg_memory cache,
                     const size_t *rows) {
    tg_scatter(tape, cache.keys, rows, tg_linear(tape, x, a->key, NULL));
    tg_scatter(tape, cache.values, rows, tg_linear(tape, x, a->value, NULL));
}

/* Tokens that go through the model together. */
typedef struct {
    size_t count;
    size_t *ids, *cache_rows;
    tg_key_range *own;    /* what each sees of its own sequence */
    tg_key_range *source; /* and, in the decoder, of the source */
} token_batch;

static token_batch new_batch(tg_tape *tape, size_t count) {
    return (token_batch){count, tg_tape_allocate(tape, count, sizeof(size_t)),
                         tg_tape_allocate(tape, count, sizeof(size_t)),
                         tg_tape_allocate(tape, count, sizeof(tg_key_range)),
                         tg_tape_allocate(tape, count, sizeof(tg_key_range))};
}

static tg_tensor *encode(tg_tape *tape, const tg_translator *t, const token_batch *batch) {
    const struct tg_node *mark = tape->newest;
    tg_tensor *h = tg_gather(tape, t->tokens, batch->ids, batch->count);
    for (size_t index = 0; index < t->config.encoder_layers; index++) {
        const tg_translator_layer *layer = &t->encoder.layers[index];
        tg_tensor *x = norm(tape, t, h, layer->self.gain);
        tg_memory memory = {tg_linear(tape, x, layer->self.key, NULL)->value,
                            tg_linear(tape, x, layer->self.value, NULL)->value};
        h = attend(tape, t, &layer->self, h, x, (context){memory, batch->own, t->encoder.biases});
        h = tg_tape_sweep(tape, mark, feed_forward(tape, t, layer, h));
    }
    return norm(tape, t, h, t->encoder.gain);
}

void tg_translator_begin(tg_tape *tape, const tg_translator *translator,
                         const tg_translation *translations, size_t count) {
    size_t tokens = 0;
    for (size_t i = 0; i < count; i++)
        tokens += translations[i].source_length;
    token_batch batch = new_batch(tape, tokens);
    if (!tg_tape_ok(tape))
        return;
    for (size_t i = 0, at = 0; i < count; i++) {
        const tg_translation *one = &translations[i];
        for (size_t j = 0; j < one->source_length; j++, at++) {
            batch.ids[at] = (size_t)one->source[j];
            batch.cache_rows[at] = one->first_row + j;
            batch.own[at] = (tg_key_range){at - j, one->source_length, j};
        }
    }
    tg_tensor *states = encode(tape, translator, &batch);
    const struct tg_node *mark = tape->newest;
    for (size_t index = 0; index < translator->config.decoder_layers; index++) {
        remember(tape, &translator->decoder.layers[index].cross, states, translator->cache[index],
                 batch.cache_rows);
        tg_tape_sweep(tape, mark, NULL);
    }
}

static tg_tensor *decode(tg_tape *tape, const tg_translator *t, const token_batch *batch) {
    const struct tg_node *mark = tape->newest;
    tg_tensor *h = tg_gather(tape, t->tokens, batch->ids, batch->count);
    for (size_t index = 0; index < t->config.decoder_layers; index++) {
        const tg_translator_layer *layer = &t->decoder.layers[index];
        tg_memory cache = t->cache[index];
        tg_tensor *x = norm(tape, t, h, layer->self.gain);
        remember(tape, &layer->self, x, cache, batch->cache_rows);
        h = attend(tape, t, &layer->self, h, x, (context){cache, batch->own, t->decoder.biases});
        x = norm(tape, t, h, layer->cross.gain);
        h = attend(tape, t, &layer->cross, h, x, (context){cache, batch->source});
        h = tg_tape_sweep(tape, mark, feed_forward(tape, t, layer, h));
    }
    return norm(tape, t, h, t->decoder.gain);
}

tg_tensor *tg_translator_step(tg_tape *tape, const tg_translator *translator,
                              const tg_translation *translations, size_t count) {
    token_batch batch = new_batch(tape, count);
    if (!tg_tape_ok(tape))
        return &tape->empty;
    for (size_t i = 0; i < count; i++) {
        const tg_translation *one = &translations[i];
        size_t output_row = one->first_row + one->source_length;
        batch.ids[i] = one->token;
        batch.cache_rows[i] = output_row + one->position;
        batch.own[i] = (tg_key_range){output_row, one->position + 1, one->position};
        batch.source[i] = (tg_key_range){one->first_row, one->source_length};
    }
    tg_tensor *h = decode(tape, translator, &batch);
    if (translator->config.tied)
        h = tg_blend(tape, 1 / sqrtf((float)translator->config.width), h, 0, h);
    return tg_logits(tape, h, translator->output, NULL);
}
