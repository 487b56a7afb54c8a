#include "eval/projection/keyed.h"

/* Hoare's quickselect, which stays linear when many keys are equal. */
void tg_select_rank(tg_keyed *items, size_t count, size_t rank) {
    ptrdiff_t target = (ptrdiff_t)rank, low = 0, high = (ptrdiff_t)count - 1;
    while (low < high) {
        float pivot = items[target].key;
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (items[left].key < pivot)
                left++;
            while (items[right].key > pivot)
                right--;
            if (left <= right) {
                tg_keyed held = items[left];
                items[left++] = items[right];
                items[right--] = held;
            }
        }
        if (right < target)
            low = left;
        if (left > target)
            high = right;
    }
}
