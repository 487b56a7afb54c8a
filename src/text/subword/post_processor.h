/* The post-processor: the special tokens that go round a single text. */
#pragma once

#include "text/subword/spec.h"

typedef struct {
    int32_t ids[8];
    size_t count;
} tg_special_ids;

/* Starts zeroed. */
typedef struct {
    tg_special_ids before, after;
} tg_post_processor;

TG_MUST_USE tg_status tg_post_processor_read(tg_spec *spec, json_t *json, tg_post_processor *out);
