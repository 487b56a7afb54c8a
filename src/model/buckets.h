/* T5's and MPNet's attention has one bias for each bucket of distances from a query to a key. */
#pragma once

#include <math.h>

#include "base/memory.h"

/* The first `each_way` buckets are for keys up to the query, and the next for keys after it. Half
 * of them hold one distance each, and the rest widen geometrically up to `reach`. The arithmetic is
 * f32 as in transformers, since some distances fall on a bucket's very edge. */
static inline size_t tg_bucket_of(size_t query, size_t key, size_t each_way, size_t reach) {
    size_t first = key > query ? each_way : 0, distance = key > query ? key - query : query - key;
    size_t exact = each_way / 2;
    if (distance < exact)
        return first + distance;
    float share = logf((float)distance / (float)exact) / (float)log((double)reach / (double)exact);
    return first + TG_MIN(exact + (size_t)(share * (float)(each_way - exact)), each_way - 1);
}
