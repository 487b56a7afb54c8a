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

void buffer_fail(buffer *bytes) {
    if (!bytes->may_fail)
        allocated(NULL);
    bytes->failed = true;
}

bool buffer_grow(buffer *bytes, size_t more) {
    size_t capacity = 2 * bytes->capacity + more + 1;
    char *data = bytes->failed ? NULL : realloc(bytes->data, capacity);
    if (!data) {
        buffer_fail(bytes);
        return false;
    }
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

void put_format(buffer *out, const char *format, ...) {
    for (size_t needed = 0;;) {
        if (needed >= out->capacity - out->size && !buffer_grow(out, needed))
            return;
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
