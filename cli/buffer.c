#include "buffer.h"

#include <stdarg.h>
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

void put_format(buffer *out, const char *format, ...) {
    for (size_t needed = 0;;) {
        if (needed >= out->capacity - out->size)
            buffer_grow(out, needed);
        va_list arguments;
        va_start(arguments, format);
        size_t room = out->capacity - out->size;
        needed = (size_t)vsnprintf(out->data + out->size, room, format, arguments);
        va_end(arguments);
        if (needed < room) {
            out->size += needed;
            return;
        }
    }
}
