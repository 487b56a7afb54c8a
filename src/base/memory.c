#include "base/memory.h"

#include <stdalign.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 1 << 21 };

/* A sanitizer sees an overrun only at the end of a block, so there each array gets its own. */
#ifdef TG_SANITIZED
enum { ARENA_BLOCK_BYTES = 0 };
#else
enum { ARENA_BLOCK_BYTES = 1 << 16 };
#endif

struct tg_arena_block {
    struct tg_arena_block *older;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

static void *with_huge_pages(char *array, size_t size) {
#ifdef MADV_HUGEPAGE
    size_t skipped = -(uintptr_t)array % HUGE_PAGE;
    if (array && size >= skipped + HUGE_PAGE)
        madvise(array + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return array;
}

void *tg_allocate_dense(size_t count, size_t item_size) {
    return with_huge_pages(tg_allocate(count, item_size), count * item_size);
}

void *tg_allocate_lines(size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
        return NULL;
    size_t alignment = size < HUGE_PAGE / 2 ? CACHE_LINE : HUGE_PAGE;
    size = TG_ROUND_UP(size + 1, alignment);
    return with_huge_pages(aligned_alloc(alignment, size), size);
}

tg_status tg_grow(void *array_address, size_t *capacity, size_t needed, size_t item_size,
                  tg_error *error) {
    void *array;
    memcpy(&array, array_address, sizeof array);
    size_t count = TG_MAX(needed, 2 * *capacity + 16);
    array = reallocarray(array, count, item_size);
    if (!array)
        return tg_out_of_memory(error);
    memcpy(array_address, &array, sizeof array);
    *capacity = count;
    return TG_OK;
}

void *tg_arena_allocate(tg_arena *arena, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
        return NULL;
    size = TG_ROUND_UP(size, alignof(max_align_t));
    struct tg_arena_block *block = arena->newest;
    if (!block || block->size - block->used < size) {
        size_t block_size = TG_MAX(size, ARENA_BLOCK_BYTES);
        block = calloc(1, sizeof *block + block_size);
        if (!block)
            return NULL;
        block->older = arena->newest;
        block->size = block_size;
        arena->newest = block;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

char *tg_arena_copy(tg_arena *arena, const char *bytes, size_t size) {
    char *copy = tg_arena_allocate(arena, size + 1, 1);
    if (copy && size)
        memcpy(copy, bytes, size);
    return copy;
}

void tg_arena_free(tg_arena *arena) {
    while (arena->newest) {
        struct tg_arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}

tg_status tg_buffer_append(tg_buffer *buffer, const void *bytes, size_t size, tg_error *error) {
    if (!size)
        return TG_OK;
    TG_CHECK(TG_RESERVE(buffer->data, buffer->capacity, buffer->size + size, error));
    memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    return TG_OK;
}
