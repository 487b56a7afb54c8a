/* Device memory for activations. It always hands out the lowest free address, so what one op has
 * just released, still in cache, is what the next op gets. The books are kept on the host. */
#pragma once

#include "kernel/kernel.h"

typedef struct {
    struct tg_extent *extents; /* each chunk's, in address order */
    size_t count, capacity;
    bool apart; /* each request gets a new allocation, so that a memory checker knows its bounds */
} tg_pool;

/* Not zeroed. NULL records a failure in the device. */
void *tg_pool_take(tg_pool *pool, tg_device *device, size_t bytes);
void tg_pool_return(tg_pool *pool, void *memory);
void tg_pool_free(tg_pool *pool, tg_device *device);
