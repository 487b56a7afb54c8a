/* Numbers distinct strings from 0, in order of arrival. Only a 128-bit hash of each is kept, so a
 * string need not outlive the call and a long one costs no more memory than a short one. */
#pragma once

#include "base/error.h"

#define TG_NONE SIZE_MAX

/* Starts zeroed. */
typedef struct {
    struct tg_distinct_slot *slots;
    size_t count, capacity;
} tg_distinct;

/* The same string under another `group` is another string. A new one gets the old `count`. */
TG_MUST_USE tg_status tg_distinct_add(tg_distinct *set, tg_text text, size_t group, size_t *number,
                                      tg_error *error);
/* The string's number, or TG_NONE. */
size_t tg_distinct_find(const tg_distinct *set, tg_text text, size_t group);
void tg_distinct_free(tg_distinct *set);
