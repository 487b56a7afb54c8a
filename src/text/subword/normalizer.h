/* The normalizer: a list of steps that each rewrite the text. */
#pragma once

#include "text/subword/spec.h"
#include "text/subword/work.h"

/* Starts zeroed. */
typedef struct {
    struct tg_normalizer_step *steps;
    size_t count;
    bool joins_words; /* a step may change a lone space between two letters, or those letters */
} tg_normalizer;

TG_MUST_USE tg_status tg_normalizer_read(tg_spec *spec, json_t *json, tg_normalizer *normalizer);

/* Points `text` at its normalized form, which lasts until the next call with this `work`. */
TG_MUST_USE tg_status tg_normalize(const tg_normalizer *normalizer, tg_text *text,
                                   tg_subword_work *work);

void tg_normalizer_free(tg_normalizer *normalizer);
