/* Byte strings numbered from 0 in order of arrival. The table is three flat arrays, so a model
 * stores it as it is and uses it in place. Lookups are safe from many threads. */
#pragma once

#include "base/error.h"

enum { TG_UNKNOWN = -1 };

/* Starts zeroed. */
typedef struct {
    size_t count, slot_count;
    char *bytes;     /* every string, end to end, with no terminators */
    uint32_t *start; /* [count + 1]: string i is bytes[start[i] .. start[i + 1]) */
    uint32_t *slots; /* [slot_count], a power of two: id + 1 or 0, probed linearly from XXH3 */
    size_t byte_capacity, start_capacity;
} tg_vocabulary;

/* Gives the string's id, adding it if it is new. */
TG_MUST_USE tg_status tg_vocabulary_add(tg_vocabulary *vocabulary, tg_text string, int32_t *id,
                                        tg_error *error);
/* The string's id, or TG_UNKNOWN. */
int32_t tg_vocabulary_find(const tg_vocabulary *vocabulary, tg_text string);
void tg_vocabulary_free(tg_vocabulary *vocabulary);

static inline tg_text tg_vocabulary_string(const tg_vocabulary *vocabulary, size_t id) {
    const uint32_t *start = vocabulary->start + id;
    return (tg_text){vocabulary->bytes + start[0], start[1] - start[0]};
}

/* Whether lookups are safe in arrays that came from a file, of which `bytes` has `byte_count`
 * items. A vocabulary over borrowed arrays is never added to or freed. */
bool tg_vocabulary_is_sound(const tg_vocabulary *vocabulary, size_t byte_count);
