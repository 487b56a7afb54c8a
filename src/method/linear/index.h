/* From a feature's hash to its row in the table. Any bytes make an index that is safe to search. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { TG_BUCKET_SLOTS = 8 };

/* One cache line, filled from the front; a full one spills into the next. An empty slot has row 0,
 * which holds no feature: it stands for every unknown one. */
typedef struct {
    uint32_t tags[TG_BUCKET_SLOTS]; /* a hash's low half; its high half chooses the bucket */
    uint32_t rows[TG_BUCKET_SLOTS];
} tg_bucket;

typedef struct {
    size_t bucket_count;
    tg_bucket *buckets;
} tg_index;

static inline tg_bucket *tg_home_bucket(tg_index index, uint64_t hash) {
    return &index.buckets[(hash >> 32) * index.bucket_count >> 32];
}

static inline tg_bucket *tg_next_bucket(tg_index index, tg_bucket *bucket) {
    return bucket + 1 < index.buckets + index.bucket_count ? bucket + 1 : index.buckets;
}

/* Starts to fetch what finding the hash will read. */
static inline void tg_index_expect(tg_index index, uint64_t hash) {
    __builtin_prefetch(tg_home_bucket(index, hash));
}

/* The row, or 0. Compares a whole bucket at once, since whether a feature is known cannot be
 * predicted. */
static inline uint32_t tg_index_find(tg_index index, uint64_t hash) {
    enum { MOST_PROBES = 32 }; /* far beyond any run in a half-full index */
    tg_bucket *bucket = tg_home_bucket(index, hash);
    for (int probe = 0; probe < MOST_PROBES; probe++, bucket = tg_next_bucket(index, bucket)) {
        uint32_t row = 0;
        for (int slot = 0; slot < TG_BUCKET_SLOTS; slot++)
            row |= bucket->rows[slot] & -(uint32_t)(bucket->tags[slot] == (uint32_t)hash);
        if (row | !bucket->rows[TG_BUCKET_SLOTS - 1])
            return row;
    }
    return 0;
}

/* The index must have room. */
static inline void tg_index_insert(tg_index index, uint64_t hash, size_t row) {
    tg_bucket *bucket = tg_home_bucket(index, hash);
    while (bucket->rows[TG_BUCKET_SLOTS - 1])
        bucket = tg_next_bucket(index, bucket);
    int slot = 0;
    for (int each = 0; each < TG_BUCKET_SLOTS; each++)
        slot += bucket->rows[each] != 0;
    bucket->tags[slot] = (uint32_t)hash;
    bucket->rows[slot] = (uint32_t)row;
}
