/* A hash table keyed by two numbers: a trie's edges, or the merges of byte-pair encoding. */
#pragma once

#include "base/error.h"

typedef struct {
    uint64_t key;    /* 0 in an empty slot */
    uint32_t number; /* a trie's child node, or a merge's rank */
    int32_t id;
} tg_pair_entry;

/* Starts zeroed; free `slots`. Linear probing, at most 5/8 full. */
typedef struct {
    tg_pair_entry *slots;
    size_t count, capacity;
} tg_pair_map;

static inline uint64_t tg_pair_key(uint32_t first, uint32_t second) {
    return ~((uint64_t)first << 32 | second);
}

/* Where the search for `key` starts. The table's address seeds the hash, so a file cannot be made
 * of keys that collide. */
static inline size_t tg_pair_home(const tg_pair_map *map, uint64_t key) {
    const uint64_t golden_ratio = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t hash = (key ^ (uintptr_t)map->slots) * golden_ratio;
    return ((hash ^ hash >> 32) * golden_ratio >> 32) & (map->capacity - 1);
}

/* The slot that holds `key`, or the empty one where it belongs. */
static inline tg_pair_entry *tg_pair_slot(const tg_pair_map *map, uint64_t key) {
    for (size_t at = tg_pair_home(map, key);; at = (at + 1) & (map->capacity - 1))
        if (map->slots[at].key == key || !map->slots[at].key)
            return &map->slots[at];
}

/* NULL if the pair is absent. */
static inline const tg_pair_entry *tg_pair_find(const tg_pair_map *map, uint32_t first,
                                                uint32_t second) {
    if (!map->count)
        return NULL;
    const tg_pair_entry *slot = tg_pair_slot(map, tg_pair_key(first, second));
    return slot->key ? slot : NULL;
}

/* Makes room for `count` entries in all. */
TG_MUST_USE tg_status tg_pair_reserve(tg_pair_map *map, size_t count, tg_error *error);

/* Finds the pair's entry, or adds it with id -1 and the new count of entries as its number. The
 * pointer lasts until the next addition. */
TG_MUST_USE tg_status tg_pair_add(tg_pair_map *map, uint32_t first, uint32_t second,
                                  tg_pair_entry **entry, tg_error *error);
