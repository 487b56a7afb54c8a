#include "text/vocabulary.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/memory.h"

enum { FIRST_SLOT_COUNT = 64 };

/* The slot that holds the string, or the empty one where it belongs. */
static inline size_t find_slot(const tg_vocabulary *vocabulary, tg_text string) {
    size_t mask = vocabulary->slot_count - 1;
    size_t slot = XXH3_64bits(string.data, string.size) & mask;
    for (; vocabulary->slots[slot]; slot = (slot + 1) & mask) {
        tg_text held = tg_vocabulary_string(vocabulary, vocabulary->slots[slot] - 1);
        if (held.size == string.size &&
            (!string.size || memcmp(held.data, string.data, string.size) == 0))
            break;
    }
    return slot;
}

static tg_status double_slots(tg_vocabulary *vocabulary, tg_error *error) {
    size_t slot_count = TG_MAX(2 * vocabulary->slot_count, (size_t)FIRST_SLOT_COUNT);
    uint32_t *slots;
    TG_CHECK(TG_NEW(slots, slot_count, error));
    free(vocabulary->slots);
    vocabulary->slots = slots;
    vocabulary->slot_count = slot_count;
    for (size_t id = 0; id < vocabulary->count; id++)
        slots[find_slot(vocabulary, tg_vocabulary_string(vocabulary, id))] = (uint32_t)id + 1;
    return TG_OK;
}

static tg_status append_string(tg_vocabulary *vocabulary, tg_text string, tg_error *error) {
    size_t count = vocabulary->count;
    size_t used = count ? vocabulary->start[count] : 0;
    if (string.size >= INT32_MAX - used)
        return tg_fail(error, TG_ERROR_UNSUPPORTED,
                       "the distinct words exceed 2 GB; train on fewer texts");
    TG_CHECK(
        TG_RESERVE(vocabulary->bytes, vocabulary->byte_capacity, used + string.size + 1, error));
    TG_CHECK(TG_RESERVE(vocabulary->start, vocabulary->start_capacity, count + 2, error));
    if (string.size)
        memcpy(vocabulary->bytes + used, string.data, string.size);
    vocabulary->start[count] = (uint32_t)used;
    vocabulary->start[count + 1] = (uint32_t)(used + string.size);
    vocabulary->count++;
    return TG_OK;
}

tg_status tg_vocabulary_add(tg_vocabulary *vocabulary, tg_text string, int32_t *id,
                            tg_error *error) {
    if (2 * vocabulary->count >= vocabulary->slot_count)
        TG_CHECK(double_slots(vocabulary, error));
    size_t slot = find_slot(vocabulary, string);
    if (!vocabulary->slots[slot]) {
        TG_CHECK(append_string(vocabulary, string, error));
        vocabulary->slots[slot] = (uint32_t)vocabulary->count;
    }
    *id = (int32_t)vocabulary->slots[slot] - 1;
    return TG_OK;
}

int32_t tg_vocabulary_find(const tg_vocabulary *vocabulary, tg_text string) {
    if (!vocabulary->count)
        return TG_UNKNOWN;
    return (int32_t)vocabulary->slots[find_slot(vocabulary, string)] - 1;
}

void tg_vocabulary_free(tg_vocabulary *vocabulary) {
    free(vocabulary->bytes);
    free(vocabulary->start);
    free(vocabulary->slots);
    *vocabulary = (tg_vocabulary){0};
}

bool tg_vocabulary_is_sound(const tg_vocabulary *vocabulary, size_t byte_count) {
    size_t count = vocabulary->count;
    size_t slot_count = vocabulary->slot_count;
    if (!count)
        return true;
    if (count >= INT32_MAX || slot_count < 2 * count || (slot_count & (slot_count - 1)))
        return false;
    size_t faults = 0;
    size_t used = 0;
    for (size_t id = 0; id < count; id++)
        faults += vocabulary->start[id] > vocabulary->start[id + 1];
    for (size_t slot = 0; slot < slot_count; slot++) {
        faults += vocabulary->slots[slot] > count;
        used += vocabulary->slots[slot] != 0;
    }
    /* The empty slots that remain end every probe. */
    return !faults && used == count && vocabulary->start[count] <= byte_count;
}
