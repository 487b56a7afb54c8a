#include "nn/pool.h"

#include "base/memory.h"

enum { CHUNK_BYTES = 256 << 20, ALIGNMENT = 256 };

struct tg_extent {
    char *memory;
    size_t bytes;
    size_t chunk_bytes; /* non-zero for the extent that begins a chunk */
    bool used;
};

void *tg_pool_take(tg_pool *pool, tg_device *device, size_t bytes) {
    bytes = TG_ROUND_UP(TG_MAX(bytes, 1), pool->apart ? 1 : ALIGNMENT);
    if (TG_RESERVE(pool->extents, pool->capacity, pool->count + 2, &device->error) != TG_OK)
        return NULL;
    struct tg_extent *extent = pool->extents, *end = extent + pool->count;
    while (extent < end && (pool->apart || extent->used || extent->bytes < bytes))
        extent++;
    if (extent == end) {
        size_t chunk_bytes = pool->apart ? bytes : TG_MAX(bytes, CHUNK_BYTES);
        char *chunk = device->kernels.allocate(device, chunk_bytes);
        if (!chunk)
            return NULL;
        *end++ = (struct tg_extent){chunk, chunk_bytes, chunk_bytes, false};
        pool->count++;
    }
    if (extent->bytes > bytes) {
        memmove(extent + 2, extent + 1, (size_t)(end - extent - 1) * sizeof *extent);
        extent[1] = (struct tg_extent){extent->memory + bytes, extent->bytes - bytes, 0, false};
        extent->bytes = bytes;
        pool->count++;
    }
    extent->used = true;
    return extent->memory;
}

static void join_with_next(tg_pool *pool, size_t index) {
    struct tg_extent *extent = pool->extents + index;
    if (index + 1 == pool->count || extent->used || extent[1].used || extent[1].chunk_bytes)
        return;
    extent->bytes += extent[1].bytes;
    pool->count--;
    memmove(extent + 1, extent + 2, (pool->count - index - 1) * sizeof *extent);
}

void tg_pool_return(tg_pool *pool, void *memory) {
    if (!memory)
        return;
    size_t index = 0;
    while (pool->extents[index].memory != memory)
        index++;
    pool->extents[index].used = false;
    join_with_next(pool, index);
    if (index > 0)
        join_with_next(pool, index - 1);
}

void tg_pool_free(tg_pool *pool, tg_device *device) {
    for (size_t i = 0; i < pool->count; i++)
        if (pool->extents[i].chunk_bytes)
            device->kernels.release(device, pool->extents[i].memory, pool->extents[i].chunk_bytes);
    free(pool->extents);
    *pool = (tg_pool){0};
}
