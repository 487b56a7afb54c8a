/* Finding the items with the smallest keys, without sorting them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    float key;
    int32_t id;
} tg_keyed;

/* Reorders items[count] so that no key before items[rank] is larger than its key, and none after
 * it smaller. No key is NaN. */
void tg_select_rank(tg_keyed *items, size_t count, size_t rank);
