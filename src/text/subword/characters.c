#include "text/subword/characters.h"

#include <string.h>

size_t tg_ascii_prefix(tg_text text) {
    size_t at = 0;
    for (uint64_t bytes; at + sizeof bytes <= text.size; at += sizeof bytes) {
        memcpy(&bytes, text.data + at, sizeof bytes);
        if (bytes & UINT64_C(0x8080808080808080))
            break;
    }
    while (at < text.size && tg_is_ascii_byte(text.data[at]))
        at++;
    return at;
}

size_t tg_valid_prefix(tg_text text) {
    for (size_t at = tg_ascii_prefix(text); at < text.size;) {
        size_t start = at;
        if (tg_next_character(text, &at) == TG_REPLACEMENT_CHARACTER && at == start + 1)
            return start;
    }
    return text.size;
}

size_t tg_skip_white_space(tg_text text, size_t at) {
    for (size_t next = at; at < text.size && tg_is_white_space(tg_next_character(text, &next));)
        at = next;
    return at;
}

size_t tg_skip_white_space_back(tg_text text, size_t at) {
    for (size_t next = at; at > 0 && tg_is_white_space(tg_previous_character(text, &next));)
        at = next;
    return at;
}
