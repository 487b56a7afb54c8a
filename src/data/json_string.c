#include "data/json_string.h"

#include <utf8proc.h>

#include "base/span.h"

enum { ESCAPE_BYTES = sizeof "\\u0000" - 1 };
enum { FIRST_HIGH = 0xd800, FIRST_LOW = 0xdc00, SURROGATES = 0x400 };

static bool is_special(uint8_t byte) {
    return (byte == '"') | (byte == '\\') | (byte < ' ');
}

/* The first quote, backslash or control character, or else `end`. */
static const char *find_special(const char *at, const char *end) {
    enum { BLOCK = 16 }; /* tested at once */
    for (; end - at >= BLOCK; at += BLOCK) {
        uint8_t flags[BLOCK];
        uint64_t halves[2];
        for (int i = 0; i < BLOCK; i++)
            flags[i] = is_special((uint8_t)at[i]);
        memcpy(halves, flags, sizeof flags);
        if (halves[0] | halves[1])
            return at +
                   (halves[0] ? __builtin_ctzll(halves[0]) : 64 + __builtin_ctzll(halves[1])) / 8;
    }
    while (at < end && !is_special((uint8_t)*at))
        at++;
    return at;
}

/* The number in "\uXXXX", or -1. */
static int32_t take_code_unit(const char **at, const char *end) {
    if (end - *at < ESCAPE_BYTES || memcmp(*at, "\\u", 2) != 0)
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < ESCAPE_BYTES; i++) {
        char digit = (*at)[i], letter = (char)(digit | 0x20);
        if (digit >= '0' && digit <= '9')
            unit = 16 * unit + digit - '0';
        else if (letter >= 'a' && letter <= 'f')
            unit = 16 * unit + letter - 'a' + 10;
        else
            return -1;
    }
    *at += ESCAPE_BYTES;
    return unit;
}

/* The code point that the escape at `at` stands for, or -1. */
static int32_t take_escape(const char **at, const char *end) {
    static const char meanings[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                       ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    if (end - *at < 2 || **at != '\\')
        return -1;
    uint8_t meaning = (uint8_t)meanings[(uint8_t)(*at)[1]];
    if (meaning) {
        *at += 2;
        return meaning;
    }
    int32_t unit = take_code_unit(at, end);
    if (unit < FIRST_HIGH || unit >= FIRST_LOW + SURROGATES)
        return unit;
    int32_t high = unit - FIRST_HIGH, low = take_code_unit(at, end) - FIRST_LOW;
    bool paired = high < SURROGATES && low >= 0 && low < SURROGATES;
    return paired ? 0x10000 + high * SURROGATES + low : -1;
}

bool tg_take_json_string(tg_text *rest, char *space, tg_text *content) {
    if (!rest->size || *rest->data != '"')
        return false;
    const char *end = tg_end(*rest), *at = rest->data + 1;
    char *out = space;
    for (;;) {
        tg_text plain = tg_between(at, find_special(at, end));
        at = tg_end(plain);
        bool closed = at < end && *at == '"';
        *content = plain;
        if (!closed || out != space) {
            out = mempcpy(out, plain.data, plain.size);
            *content = tg_between(space, out);
        }
        if (closed)
            break;
        int32_t point = take_escape(&at, end);
        if (point < 0)
            return false;
        out += utf8proc_encode_char(point, (uint8_t *)out);
    }
    *rest = tg_between(at + 1, end);
    return true;
}
