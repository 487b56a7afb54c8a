/* A transformer encoder. XLNet and the BERT family are settings of one post-norm block. */
#pragma once

#include "model/encoder_config.h"
#include "model/layers.h"
#include "model/packing.h"

typedef struct {
    tg_dense qkv, projection, up, down;
    tg_norm_weights attention_norm, output_norm;
    tg_dense distance;          /* XLNet: projects the sinusoids of i - j */
    tg_tensor *relative_biases; /* XLNet: see tg_attention */
} tg_encoder_layer;

typedef struct {
    tg_encoder_config config;
    tg_tensor *tokens, *positions; /* XLNet has no position table and no norm after it */
    tg_norm_weights norm;
    tg_matrix sinusoids; /* XLNet: [2 * longest, width], laid out as tg_attention.positions */
    tg_tensor *offsets;  /* MPNet: every layer's tg_attention.offsets, which are not tuned */
    tg_encoder_layer layers[TG_MAX_ENCODER_LAYERS];
} tg_encoder;

/* `limits` bounds the windows that it will be given. */
void tg_encoder_declare(tg_encoder *encoder, const tg_encoder_config *config,
                        tg_window_limits limits, tg_parameters *set, const tg_group *group);

static inline bool tg_encoder_in_bytes(const tg_encoder *encoder) {
    return encoder->layers[0].up.weight->integer;
}

/* One vector for each text, the mean of its windows': [texts, width]. With `mix` the texts have
 * TG_STREAMS streams, and the result is [2 texts, width]: the originals, then their mixtures. */
tg_tensor *tg_encode(tg_tape *tape, const tg_encoder *encoder, const tg_windows *windows,
                     const tg_mix *mix);
