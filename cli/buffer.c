#include "buffer.h"

#include <stdio.h>
#include <stdlib.h>

void *allocated(void *memory) {
    if (!memory) {
        fputs("textgraft: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *allocate(size_t count, size_t item_size) {
    return allocated(calloc(count ? count : 1, item_size));
}

void buffer_grow(buffer *bytes, size_t more) {
    bytes->capacity = 2 * bytes->capacity + more + 1;
    bytes->data = allocated(realloc(bytes->data, bytes->capacity));
}
