/* An encoder's shape, read from a Hugging Face config.json. */
#pragma once

#include <jansson.h>

#include "kernel/kernel.h"

enum { TG_MAX_ENCODER_LAYERS = 64 };

/* How a checkpoint names and arranges its weights. */
typedef enum {
    TG_LAYOUT_BERT,
    TG_LAYOUT_DISTILBERT,
    TG_LAYOUT_MPNET,
    TG_LAYOUT_XLNET
} tg_encoder_layout;

typedef struct {
    tg_encoder_layout layout;
    size_t layers, width, heads, inner, vocabulary;
    size_t positions;       /* the longest sequence; 0 for XLNet, whose positions are relative */
    size_t first_position;  /* the row of the checkpoint's table that the first token reads */
    int64_t distance_limit; /* XLNet clamps distances to this, if it is positive */
    tg_activation activation;
    float epsilon;
    float dropout;            /* after the embeddings and the feed-forward block */
    float attention_dropout;  /* of the attention weights */
    float projection_dropout; /* after attention's output projection */
    float inner_dropout;      /* inside the feed-forward block, of distances, and at the end */
    bool mean_pooling;        /* else a text's vector is its class token's */
} tg_encoder_config;

/* `source` names the checkpoint in messages. mean_pooling is left false. */
TG_MUST_USE tg_status tg_encoder_config_read(const json_t *json, const char *source,
                                             tg_encoder_config *out, tg_error *error);

/* Roughly: the word embeddings and the layers' matrices. */
static inline size_t tg_encoder_weight_count(const tg_encoder_config *config) {
    size_t rows = config->vocabulary + config->layers * (4 * config->width + 2 * config->inner);
    return rows * config->width;
}
