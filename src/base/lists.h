/* Many lists of ids in one array: each document's words, tokens or labels. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
    size_t count;
    size_t *start; /* [count + 1]: list i is ids[start[i] .. start[i + 1]) */
    int32_t *ids;
} tg_lists;

static inline size_t tg_list_size(const tg_lists *lists, size_t index) {
    return lists->start[index + 1] - lists->start[index];
}

static inline const int32_t *tg_list(const tg_lists *lists, size_t index) {
    return lists->ids + lists->start[index];
}

/* A borrowed view of `count` lists from `first`. Its start[0] need not be 0. */
static inline tg_lists tg_lists_slice(const tg_lists *lists, size_t first, size_t count) {
    return (tg_lists){count, lists->start + first, lists->ids};
}

static inline void tg_lists_free(tg_lists *lists) {
    free(lists->start);
    free(lists->ids);
    *lists = (tg_lists){0};
}
