/* A pretrained encoder's or translator's files, from a folder or from the Hugging Face hub. */
#pragma once

#include <jansson.h>

#include "store/archive.h"

typedef struct {
    const char *name; /* the folder or hub id, borrowed from the caller */
    json_t *config;   /* config.json: an object */

    /* Set by tg_checkpoint_load: */
    tg_text tokenizer_json;
    tg_archive *weights;
    bool mean_pooling; /* trained by sentence-transformers to average its tokens */

    struct tg_hub *hub; /* NULL for a folder */
} tg_checkpoint;

/* Reads only config.json, so that an unsupported architecture costs no large download. */
TG_MUST_USE tg_status tg_checkpoint_open(const char *folder_or_hub_id, const tg_monitor *monitor,
                                         tg_checkpoint *out, tg_error *error);
/* Reads the tokenizer, the pooling, and model.safetensors or else pytorch_model.bin. */
TG_MUST_USE tg_status tg_checkpoint_load(tg_checkpoint *checkpoint, const tg_monitor *monitor,
                                         tg_error *error);
/* Accepts a zeroed checkpoint, and one whose opening or loading failed. */
void tg_checkpoint_close(tg_checkpoint *checkpoint);
