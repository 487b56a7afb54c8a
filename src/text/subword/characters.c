#include "text/subword/characters.h"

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
