/* A T5 translator's shape, read from a Hugging Face config.json. */
#pragma once

#include <jansson.h>

#include "base/error.h"

enum { TG_MAX_TRANSLATOR_LAYERS = 48 };

typedef struct {
    size_t encoder_layers, decoder_layers;
    size_t width, heads, head_width, inner, vocabulary;
    size_t buckets, reach; /* of relative positions: all those past `reach` share a bucket */
    size_t start_id, end_id;
    float epsilon;
    bool gated; /* the feed-forward block has a GELU gate, as in Flan-T5; else ReLU */
    bool tied;  /* the logits come from the embeddings */
} tg_translator_config;

/* `source` names the checkpoint in messages. */
TG_MUST_USE tg_status tg_translator_config_read(json_t *json, const char *source,
                                                tg_translator_config *out, tg_error *error);
