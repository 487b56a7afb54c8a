/* Small questions about borrowed bytes. None depends on the locale. */
#pragma once

#include <string.h>

#include "textgraft.h"

/* The two arguments that "%.*s" takes, for at most 60 bytes of whole characters. */
#define TG_EXCERPT(text) (int)tg_prefix(text, 60).size, (text).data

static inline tg_text tg_span(const char *string) {
    return (tg_text){string, strlen(string)};
}

static inline tg_text tg_between(const char *start, const char *end) {
    return (tg_text){start, (size_t)(end - start)};
}

static inline const char *tg_end(tg_text text) {
    return text.data + text.size;
}

/* NUL counts, since fixed-width exports pad with it. */
static inline bool tg_is_blank(char byte) {
    return byte == ' ' || byte == '\0' || (byte >= '\t' && byte <= '\r');
}

static inline tg_text tg_trim(tg_text text) {
    while (text.size && tg_is_blank(text.data[text.size - 1]))
        text.size--;
    for (; text.size && tg_is_blank(*text.data); text.size--)
        text.data++;
    return text;
}

static inline bool tg_starts_with(tg_text text, const char *prefix) {
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static inline bool tg_is(const char *string, const char *value) {
    return strcmp(string, value) == 0;
}

static inline bool tg_same_text(tg_text a, tg_text b) {
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool tg_has_byte(tg_text text, char byte) {
    return text.size && memchr(text.data, byte, text.size);
}

static inline size_t tg_count_byte(tg_text text, char byte) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == byte;
    return count;
}

static inline bool tg_is_continuation(char byte) {
    return (byte & 0xc0) == 0x80;
}

/* At most `size` bytes, ending on a whole character. */
static inline tg_text tg_prefix(tg_text text, size_t size) {
    if (text.size <= size)
        return text;
    while (size && tg_is_continuation(text.data[size]))
        size--;
    return (tg_text){text.data, size};
}

/* Takes from `rest` the piece before the next `mark`. False once `rest` is used up. */
static inline bool tg_take_piece(tg_text *rest, tg_text mark, tg_text *piece) {
    if (!rest->size)
        return false;
    const char *found = memmem(rest->data, rest->size, mark.data, mark.size);
    *piece = found ? tg_between(rest->data, found) : *rest;
    *rest = tg_between(found ? found + mark.size : tg_end(*rest), tg_end(*rest));
    return true;
}

/* The bytes before the first one that is not ASCII. */
size_t tg_ascii_prefix(tg_text text);
bool tg_is_utf8(tg_text text);
/* Digits with an optional sign and decimal mark. */
bool tg_is_number(tg_text text);
/* A number, or what begins as dates and times do: "2024-03-01 10:00", "1/3/2024". */
bool tg_is_figure(tg_text text);
/* Equal but for ASCII letter case and the kind and amount of white space. */
bool tg_same_name(tg_text a, tg_text b);
/* Whether `name` is, as tg_same_name compares, one of those that `mark` joins in `list`. */
bool tg_is_listed(tg_text name, const char *list, const char *mark);
/* In place, turns each run of white space and control characters into one space, or into nothing
 * at either end, and terminates the result. `bytes` has room for size + 1. */
tg_text tg_squeeze(char *bytes, size_t size);
