/* Characters of UTF-8 text. Every stage of a tokenizer receives and produces valid UTF-8. */
#pragma once

#include <utf8proc.h>

#include "base/memory.h"
#include "base/span.h"

enum { TG_ASCII_END = 0x80, TG_REPLACEMENT_CHARACTER = 0xFFFD };

static inline bool tg_is_ascii_byte(char byte) {
    return (uint8_t)byte < TG_ASCII_END;
}

/* The bytes in the character that starts with `lead`. */
static inline size_t tg_character_size(char lead) {
    uint8_t byte = (uint8_t)lead;
    return byte < 0x80 ? 1 : byte < 0xE0 ? 2 : byte < 0xF0 ? 3 : 4;
}

static inline tg_text tg_text_between(tg_text text, size_t start, size_t end) {
    return (tg_text){text.data + start, end - start};
}

/* Reads the character at `*at` and moves past it. A byte that is not UTF-8 reads as U+FFFD. */
static inline int32_t tg_next_character(tg_text text, size_t *at) {
    if (tg_is_ascii_byte(text.data[*at]))
        return text.data[(*at)++];
    int32_t character;
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text.data + *at,
                                             (utf8proc_ssize_t)(text.size - *at), &character);
    *at += size > 0 ? (size_t)size : 1;
    return size > 0 ? character : TG_REPLACEMENT_CHARACTER;
}

/* Moves `*at` back by one character and reads it. */
static inline int32_t tg_previous_character(tg_text text, size_t *at) {
    do
        --*at;
    while (*at > 0 && tg_is_continuation(text.data[*at]));
    size_t start = *at;
    return tg_next_character(text, &start);
}

/* Returns the end of what it wrote. */
static inline char *tg_put_character(char *out, int32_t character) {
    if (character >= TG_ASCII_END)
        return out + utf8proc_encode_char(character, (uint8_t *)out);
    *out = (char)character;
    return out + 1;
}

/* Unicode's White_Space property. */
static inline bool tg_is_white_space(int32_t character) {
    if (character < TG_ASCII_END)
        return character == ' ' || (character >= '\t' && character <= '\r');
    utf8proc_category_t category = utf8proc_category(character);
    return character == 0x85 ||
           (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

/* The end of the white space that starts at `at`, and the start of that which ends at `at`. */
size_t tg_skip_white_space(tg_text text, size_t at);
size_t tg_skip_white_space_back(tg_text text, size_t at);

/* Fills `out` with what `put` writes for each character: at most three times its bytes. */
static inline tg_status tg_map_characters(tg_text text, char *(*put)(char *, int32_t),
                                          tg_buffer *out, tg_error *error) {
    TG_CHECK(TG_RESERVE(out->data, out->capacity, 3 * text.size + 1, error));
    char *end = out->data;
    for (size_t at = 0; at < text.size;)
        end = put(end, tg_next_character(text, &at));
    out->size = (size_t)(end - out->data);
    return TG_OK;
}
