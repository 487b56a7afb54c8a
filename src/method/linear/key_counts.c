#include "method/linear/key_counts.h"

#include <string.h>

#include "base/memory.h"

enum { SHARDS = 1 << TG_SHARD_BITS, RUNS_PER_THREAD = 4 };

typedef struct {
    size_t items, runs; /* a run is consecutive items */
    tg_key_source *source;
    const void *context;
    int threads;
    size_t *cursors;          /* [runs, shards] */
    size_t start[SHARDS + 1]; /* of each shard among the keys */
    size_t distinct[SHARDS];
} counting;

typedef struct {
    uint32_t place; /* 1 + the key's place among the shard's distinct ones, or 0 */
    uint32_t item;  /* its latest holder */
} slot;

static void read_items(const counting *job, const tg_key_counts *into) {
#pragma omp parallel for num_threads(job->threads) schedule(dynamic)
    for (size_t run = 0; run < job->runs; run++) {
        tg_key_sink sink = {job->cursors + run * SHARDS, into->keys, into->holders,
                            (uint32_t)(job->items * run / job->runs)};
        for (; sink.item < job->items * (run + 1) / job->runs; sink.item++)
            job->source(job->context, sink);
    }
}

/* Fills the shards with every key, and `holders` with the item that gave it, in their order. */
static tg_status deal_keys(counting *job, tg_key_counts *out, tg_error *error) {
    TG_CHECK(TG_NEW(job->cursors, job->runs * SHARDS, error));
    read_items(job, out);
    size_t total = 0;
    for (size_t shard = 0; shard < SHARDS; job->start[++shard] = total)
        for (size_t run = 0; run < job->runs; run++) {
            size_t size = job->cursors[run * SHARDS + shard];
            job->cursors[run * SHARDS + shard] = total;
            total += size;
        }
    TG_CHECK(TG_NEW_DENSE(out->keys, total, error));
    TG_CHECK(TG_NEW_DENSE(out->holders, total, error));
    read_items(job, out);
    return TG_OK;
}

/* Moves the distinct keys to the shard's front, and puts their counts in place of the items. False
 * if memory ran out. */
static bool count_shard(counting *job, size_t shard, const tg_key_counts *all) {
    uint64_t *keys = all->keys + job->start[shard];
    uint32_t *holders = all->holders + job->start[shard];
    size_t size = job->start[shard + 1] - job->start[shard];
    size_t mask = 1;
    while (mask < size + size / 2)
        mask = 2 * mask + 1;
    slot *slots = tg_allocate(mask + 1, sizeof *slots);
    uint32_t distinct = 0;
    for (size_t i = 0; slots && i < size; i++) {
        uint32_t item = holders[i];
        size_t at = keys[i] & mask;
        while (slots[at].place && keys[slots[at].place - 1] != keys[i])
            at = (at + 1) & mask;
        if (slots[at].place) {
            holders[slots[at].place - 1] += slots[at].item != item;
        } else {
            keys[distinct] = keys[i];
            holders[distinct] = 1;
            slots[at].place = ++distinct;
        }
        slots[at].item = item;
    }
    job->distinct[shard] = distinct;
    bool counted = slots != NULL;
    free(slots);
    return counted;
}

static tg_status count_shards(counting *job, tg_key_counts *all, tg_error *error) {
    bool counted = true;
#pragma omp parallel for num_threads(job->threads) schedule(dynamic) reduction(&& : counted)
    for (size_t shard = 0; shard < SHARDS; shard++)
        counted = counted && count_shard(job, shard, all);
    if (!counted)
        return tg_out_of_memory(error);
    for (size_t shard = 0; shard < SHARDS; shard++) {
        size_t from = job->start[shard], size = job->distinct[shard];
        memmove(all->keys + all->count, all->keys + from, size * sizeof *all->keys);
        memmove(all->holders + all->count, all->holders + from, size * sizeof *all->holders);
        all->count += size;
    }
    return TG_OK;
}

tg_status tg_count_keys(size_t items, tg_key_source *source, const void *context, int threads,
                        tg_key_counts *out, tg_error *error) {
    tg_status status;
    counting job = {items, (size_t)threads * RUNS_PER_THREAD, source, context, threads};
    tg_key_counts counts = {0};
    TG_TRY(deal_keys(&job, &counts, error));
    TG_TRY(count_shards(&job, &counts, error));
    *out = counts;
done:
    if (status != TG_OK)
        tg_key_counts_free(&counts);
    free(job.cursors);
    return status;
}

void tg_key_counts_free(tg_key_counts *counts) {
    free(counts->keys);
    free(counts->holders);
    *counts = (tg_key_counts){0};
}
