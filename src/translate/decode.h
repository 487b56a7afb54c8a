/* Batched decoding with a key/value cache. */
#pragma once

#include "translate/generator.h"

/* One sequence to translate. Its source and its limit together fit TG_CACHE_ROWS. */
typedef struct {
    const int32_t *source;
    size_t source_length, limit; /* both positive */
    tg_random random;            /* its own, so that its draws do not depend on the others */

    int32_t *output; /* [limit]: receives the tokens, without the end mark */
    size_t length;
    bool ended; /* else the limit stopped it */
} tg_request;

/* The part, from `first` to `last`, that some work takes of a progress of `total` units. */
typedef struct {
    const tg_monitor *monitor;
    uint64_t first, last, total;
} tg_progress_range;

/* Samples every request's output. A temperature of 0 takes the likeliest tokens. */
TG_MUST_USE tg_status tg_decode(tg_generator *generator, tg_request *const *requests, size_t count,
                                float temperature, tg_progress_range range, tg_error *error);
