#include "text/subword/pair_map.h"

#include "base/memory.h"

static bool has_room(const tg_pair_map *map, size_t count) {
    return count <= map->capacity / 8 * 5;
}

tg_status tg_pair_reserve(tg_pair_map *map, size_t count, tg_error *error) {
    if (has_room(map, count))
        return TG_OK;
    tg_pair_map larger = {.count = map->count, .capacity = 16};
    while (!has_room(&larger, count))
        larger.capacity *= 2;
    TG_CHECK(TG_NEW_DENSE(larger.slots, larger.capacity, error));
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].key)
            *tg_pair_slot(&larger, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = larger;
    return TG_OK;
}

tg_status tg_pair_add(tg_pair_map *map, uint32_t first, uint32_t second, tg_pair_entry **entry,
                      tg_error *error) {
    TG_CHECK(tg_pair_reserve(map, map->count + 1, error));
    uint64_t key = tg_pair_key(first, second);
    *entry = tg_pair_slot(map, key);
    if (!(*entry)->key)
        **entry = (tg_pair_entry){key, (uint32_t)++map->count, -1};
    return TG_OK;
}
