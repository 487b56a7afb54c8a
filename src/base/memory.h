/* Checked allocation: single arrays, growing arrays, and arenas that are freed at once. */
#pragma once

#include <stdlib.h>

#include "base/error.h"

#define TG_COUNT(array) (sizeof(array) / sizeof *(array))
#define TG_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TG_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TG_CEIL_DIV(n, step) (((n) + (step)-1) / (step))
#define TG_ROUND_UP(n, step) (TG_CEIL_DIV(n, step) * (step))

#define tg_out_of_memory(error) tg_fail(error, TG_ERROR_MEMORY, "out of memory")

/* Zeroed memory for free(). NULL means failure, even for no items. */
static inline void *tg_allocate(size_t count, size_t item_size) {
    return calloc(count ? count : 1, item_size);
}

/* Points `array` at `count` zeroed items and yields a status. */
#define TG_NEW(array, count, error) \
    (((array) = tg_allocate(count, sizeof *(array))) ? TG_OK : tg_out_of_memory(error))

/* The same for an array that is used all over. A large one gets huge pages, which are quicker to
 * touch first and to read at random. */
void *tg_allocate_dense(size_t count, size_t item_size);
#define TG_NEW_DENSE(array, count, error) \
    (((array) = tg_allocate_dense(count, sizeof *(array))) ? TG_OK : tg_out_of_memory(error))

/* A dense array that starts on a cache line, and is not zeroed. */
void *tg_allocate_lines(size_t count, size_t item_size);

TG_MUST_USE tg_status tg_grow(void *array_address, size_t *capacity, size_t needed,
                              size_t item_size, tg_error *error);

/* Makes room for `needed` items, at least doubling. New items are not zeroed. */
#define TG_RESERVE(array, capacity, needed, error) \
    ((size_t)(needed) <= (capacity) \
         ? TG_OK \
         : tg_grow(&(array), &(capacity), needed, sizeof *(array), error))

/* Owns many allocations with one lifetime. Starts zeroed; not thread-safe. */
typedef struct {
    struct tg_arena_block *newest;
} tg_arena;

/* Zeroed, and aligned as malloc aligns. NULL on failure. */
void *tg_arena_allocate(tg_arena *arena, size_t count, size_t item_size);
/* A terminated copy of `size` bytes. NULL on failure. */
char *tg_arena_copy(tg_arena *arena, const char *bytes, size_t size);
/* Frees everything and leaves the arena ready for use. */
void tg_arena_free(tg_arena *arena);

#define TG_ARENA_NEW(arena, array, count, error) \
    (((array) = tg_arena_allocate(arena, count, sizeof *(array))) ? TG_OK : tg_out_of_memory(error))

/* A growing byte string. Starts zeroed; free `data`. */
typedef struct {
    char *data;
    size_t size, capacity;
} tg_buffer;

TG_MUST_USE tg_status tg_buffer_append(tg_buffer *buffer, const void *bytes, size_t size,
                                       tg_error *error);
