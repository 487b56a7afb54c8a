/* Growing memory for the command, which ends if there is none left. Only the server goes on. */
#pragma once

#include <string.h>

#include "textgraft.h"

/* Zeroed, and never NULL. */
void *allocate(size_t count, size_t item_size);
/* For the result of any other allocation. */
void *allocated(void *memory);

/* Starts zeroed; free `data`. */
typedef struct {
    char *data;
    size_t size, capacity;
    bool may_fail; /* if set, a lack of memory sets `failed`, and the process goes on */
    bool failed;   /* some bytes are missing, so check this before using any */
} buffer;

/* For a writer that lacked the memory to write to `bytes`. */
void buffer_fail(buffer *bytes);
/* False only if the buffer may fail. */
bool buffer_grow(buffer *bytes, size_t more);

static inline void put_bytes(buffer *out, const char *data, size_t size) {
    if (size >= out->capacity - out->size && !buffer_grow(out, size))
        return;
    memcpy(out->data + out->size, data, size);
    out->size += size;
}

static inline void put_string(buffer *out, const char *string) {
    put_bytes(out, string, strlen(string));
}

static inline void put_char(buffer *out, char byte) {
    put_bytes(out, &byte, 1);
}

void put_format(buffer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline tg_text text_of(const char *string) {
    return (tg_text){string, strlen(string)};
}
