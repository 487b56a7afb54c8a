#include "data/distinct.h"

#include <xxhash.h>

#include "base/memory.h"

struct tg_distinct_slot {
    XXH128_hash_t hash;
    size_t rank; /* the number plus 1; 0 in a free slot */
};

/* Linear probing; the capacity is a power of two and at most half is used. */
static struct tg_distinct_slot *probe(const tg_distinct *set, XXH128_hash_t hash) {
    for (size_t at = hash.low64;; at++) {
        struct tg_distinct_slot *slot = &set->slots[at & (set->capacity - 1)];
        if (!slot->rank || (slot->hash.low64 == hash.low64 && slot->hash.high64 == hash.high64))
            return slot;
    }
}

static tg_status enlarge(tg_distinct *set, tg_error *error) {
    tg_distinct larger = {.count = set->count, .capacity = TG_MAX(2 * set->capacity, 64)};
    TG_CHECK(TG_NEW(larger.slots, larger.capacity, error));
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i].rank)
            *probe(&larger, set->slots[i].hash) = set->slots[i];
    free(set->slots);
    *set = larger;
    return TG_OK;
}

tg_status tg_distinct_add(tg_distinct *set, tg_text text, size_t group, size_t *number,
                          tg_error *error) {
    if (2 * set->count >= set->capacity)
        TG_CHECK(enlarge(set, error));
    XXH128_hash_t hash = XXH3_128bits_withSeed(text.data, text.size, group);
    struct tg_distinct_slot *slot = probe(set, hash);
    if (!slot->rank)
        *slot = (struct tg_distinct_slot){hash, ++set->count};
    *number = slot->rank - 1;
    return TG_OK;
}

size_t tg_distinct_find(const tg_distinct *set, tg_text text, size_t group) {
    if (!set->count)
        return TG_NONE;
    size_t rank = probe(set, XXH3_128bits_withSeed(text.data, text.size, group))->rank;
    return rank ? rank - 1 : TG_NONE;
}

void tg_distinct_free(tg_distinct *set) {
    free(set->slots);
    *set = (tg_distinct){0};
}
