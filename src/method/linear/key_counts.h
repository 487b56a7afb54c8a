/* Counts how many items hold each key: the texts that hold a pair of words, or the words that hold
 * an n-gram. Keys are dealt to shards by their top bits, and each shard is counted alone, in cache.
 * The thread count leaves no trace. */
#pragma once

#include "base/error.h"

enum { TG_SHARD_BITS = 8 };

typedef struct {
    size_t count;
    uint64_t *keys;    /* [count] */
    uint32_t *holders; /* [count] */
} tg_key_counts;

/* Where an item's keys go. */
typedef struct {
    size_t *cursors; /* [shards] */
    uint64_t *keys;  /* NULL while the shards are only being measured */
    uint32_t *items;
    uint32_t item;
} tg_key_sink;

/* `key` is a hash. An item may give it more than once. */
static inline void tg_put_key(const tg_key_sink *sink, uint64_t key) {
    size_t at = sink->cursors[key >> (64 - TG_SHARD_BITS)]++;
    if (sink->keys) {
        sink->keys[at] = key;
        sink->items[at] = sink->item;
    }
}

/* Puts each key of sink.item. It is called twice for an item, from many threads. */
typedef void tg_key_source(const void *context, tg_key_sink sink);

TG_MUST_USE tg_status tg_count_keys(size_t items, tg_key_source *source, const void *context,
                                    int threads, tg_key_counts *out, tg_error *error);
void tg_key_counts_free(tg_key_counts *counts);
