#include "base/span.h"

#include <utf8proc.h>

size_t tg_ascii_prefix(tg_text text) {
    size_t at = 0;
    for (uint64_t eight; at + sizeof eight <= text.size; at += sizeof eight) {
        memcpy(&eight, text.data + at, sizeof eight);
        if (eight & 0x8080808080808080U)
            break;
    }
    while (at < text.size && (uint8_t)text.data[at] < 0x80)
        at++;
    return at;
}

bool tg_is_utf8(tg_text text) {
    for (size_t at = 0; at < text.size;) {
        tg_text rest = {text.data + at, text.size - at};
        const uint8_t *bytes = (const uint8_t *)rest.data;
        utf8proc_int32_t character;
        utf8proc_ssize_t step =
            *bytes < 0x80 ? (utf8proc_ssize_t)tg_ascii_prefix(rest)
                          : utf8proc_iterate(bytes, (utf8proc_ssize_t)rest.size, &character);
        if (step < 0)
            return false;
        at += (size_t)step;
    }
    return true;
}

bool tg_is_number(tg_text text) {
    size_t digits = 0, marks = 0;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte >= '0' && byte <= '9')
            digits++;
        else if (byte == '.' || byte == ',')
            marks++;
        else if (i || (byte != '-' && byte != '+'))
            return false;
    }
    return digits && marks <= 1;
}

bool tg_is_figure(tg_text text) {
    static const char DATE_BYTES[] = "0123456789-/.:";
    size_t run = 0;
    while (run < text.size && memchr(DATE_BYTES, text.data[run], sizeof DATE_BYTES - 1))
        run++;
    return run >= strlen("1/3/24") || tg_is_number(text);
}

static bool is_gap(char byte) {
    return (unsigned char)byte <= ' ' || byte == 0x7f;
}

/* The next byte in lower case, or one space for a run of gaps. */
static char take_folded(tg_text text, size_t *at) {
    char byte = text.data[(*at)++];
    if (!is_gap(byte))
        return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
    while (*at < text.size && is_gap(text.data[*at]))
        (*at)++;
    return ' ';
}

bool tg_same_name(tg_text a, tg_text b) {
    a = tg_trim(a);
    b = tg_trim(b);
    size_t i = 0, j = 0;
    while (i < a.size && j < b.size)
        if (take_folded(a, &i) != take_folded(b, &j))
            return false;
    return i == a.size && j == b.size;
}

bool tg_is_listed(tg_text name, const char *list, const char *mark) {
    for (tg_text rest = tg_span(list), item; tg_take_piece(&rest, tg_span(mark), &item);)
        if (item.size && tg_same_name(name, item))
            return true;
    return false;
}

tg_text tg_squeeze(char *bytes, size_t size) {
    size_t kept = 0;
    for (size_t i = 0; i < size; i++) {
        if (!is_gap(bytes[i]))
            bytes[kept++] = bytes[i];
        else if (kept && bytes[kept - 1] != ' ')
            bytes[kept++] = ' ';
    }
    kept -= kept && bytes[kept - 1] == ' ';
    bytes[kept] = '\0';
    return (tg_text){bytes, kept};
}
