#include "text/words.h"

#include <string.h>
#include <utf8proc.h>

#include "base/memory.h"

#define EACH_BYTE(value) (0x0101010101010101U * (value))

typedef enum { SEPARATOR, LETTER, MARK, STANDALONE } character_kind;

typedef struct {
    int32_t point;
    int size; /* in bytes */
    character_kind kind;
} character;

static bool is_ascii_letter(int32_t c) {
    return (uint32_t)((c | 0x20) - 'a') < 26 || (uint32_t)(c - '0') < 10;
}

static bool is_common_han(int32_t point) {
    return point >= 0x4e00 && point <= 0x9fff;
}

static bool is_written_without_spaces(int32_t point) {
    static const int32_t blocks[][2] = {
        {0x0e00, 0x0eff},  /* Thai, Lao */
        {0x1000, 0x109f},  /* Myanmar */
        {0x1780, 0x17ff},  /* Khmer */
        {0x1950, 0x19df},  /* Tai Le, New Tai Lue */
        {0x1a20, 0x1aaf},  /* Tai Tham */
        {0x1b00, 0x1b7f},  /* Balinese */
        {0x3005, 0x312f},  /* kana, Bopomofo */
        {0x31f0, 0xa4cf},  /* Han, Yi */
        {0xa980, 0xa9df},  /* Javanese */
        {0xf900, 0xfaff},  /* compatibility Han */
        {0xff66, 0xff9f},  /* half-width kana */
        {0x20000, 0x3ffff} /* rare Han */
    };
    for (size_t b = 0; b < TG_COUNT(blocks) && point >= blocks[b][0]; b++)
        if (point <= blocks[b][1])
            return true;
    return false;
}

static character_kind kind_of(int32_t point) {
    enum { ZERO_WIDTH_SPACE = 0x200b };
    switch (utf8proc_category(point)) {
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LL:
    case UTF8PROC_CATEGORY_LT:
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_LO:
    case UTF8PROC_CATEGORY_ND:
    case UTF8PROC_CATEGORY_NL:
    case UTF8PROC_CATEGORY_NO:
        return is_written_without_spaces(point) ? STANDALONE : LETTER;
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC:
    case UTF8PROC_CATEGORY_ME:
        return MARK;
    case UTF8PROC_CATEGORY_CF: /* soft hyphens and joiners, which normalisation removes */
        return point == ZERO_WIDTH_SPACE ? SEPARATOR : MARK;
    case UTF8PROC_CATEGORY_ZS:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
    case UTF8PROC_CATEGORY_CC:
        return SEPARATOR;
    default: /* unassigned points too: they may be emoji newer than utf8proc */
        return STANDALONE;
    }
}

static character read_character(const uint8_t *at, const uint8_t *end) {
    int32_t point;
    utf8proc_ssize_t size = utf8proc_iterate(at, end - at, &point);
    if (size <= 0)
        return (character){0, 1, SEPARATOR};
    return (character){point, (int)size, kind_of(point)};
}

/* The end of the word that `first`, at `start`, begins. */
static const uint8_t *find_word_end(const uint8_t *start, const uint8_t *end, character first) {
    const uint8_t *at = start + first.size;
    int32_t previous = first.point;
    int32_t break_state = 0;
    while (at < end) {
        character next = read_character(at, end);
        bool joins = first.kind == LETTER
                         ? next.kind == LETTER || next.kind == MARK
                         : next.kind != SEPARATOR && !utf8proc_grapheme_break_stateful(
                                                         previous, next.point, &break_state);
        if (!joins || at + next.size - start > TG_WORD_SOURCE_BYTES)
            break;
        previous = next.point;
        at += next.size;
    }
    return at;
}

/* Reads the word at the cursor by the general rule. Its size is 0 if there is none there. */
static tg_text read_unicode_word(tg_word_reader *reader) {
    enum { RIGHT_QUOTE = 0x2019 };
    const utf8proc_option_t folding =
        UTF8PROC_STABLE | UTF8PROC_COMPAT | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
    const uint8_t *start = reader->at;
    character first = read_character(start, reader->end);
    if (first.kind == SEPARATOR || first.kind == MARK) {
        reader->at += first.size;
        return (tg_text){0};
    }
    reader->at = find_word_end(start, reader->end, first);
    utf8proc_ssize_t size = reader->at - start;
    if (first.point == RIGHT_QUOTE) /* what phones type for an apostrophe */
        return (tg_text){"'", 1};
    if (size == first.size && is_common_han(first.point)) /* already normal */
        return (tg_text){(const char *)start, (size_t)size};
    size = utf8proc_decompose(start, size, reader->buffer, TG_WORD_POINTS - 1, folding);
    if (size <= 0 || size >= TG_WORD_POINTS)
        return (tg_text){0};
    size = utf8proc_reencode(reader->buffer, size, folding);
    return (tg_text){(const char *)reader->buffer, (size_t)TG_MAX(size, 0)};
}

/* The top bit of each byte of `block` that lies in [low, high]. Every byte is below 128. */
static uint64_t bytes_between(uint64_t block, uint8_t low, uint8_t high) {
    return (block + EACH_BYTE(0x80U - low)) & ~(block + EACH_BYTE(0x7fU - high));
}

/* Copies a run of ASCII letters and digits in lower case, eight at a time. Gives its size. */
static size_t copy_ascii_run(const uint8_t *at, const uint8_t *end, char *out) {
    for (size_t size = 0; size < TG_WORD_SOURCE_BYTES; size += 8) {
        size_t left = (size_t)(end - at) - size;
        uint64_t block = 0; /* little-endian, as model files are */
        if (left >= 8)
            memcpy(&block, at + size, 8);
        else
            memcpy(&block, at + size, left);
        uint64_t ascii = block & EACH_BYTE(0x7fU);
        uint64_t lower = ascii | EACH_BYTE(0x20U); /* digits have this bit already */
        uint64_t letters = bytes_between(lower, 'a', 'z') | bytes_between(ascii, '0', '9');
        uint64_t others = (~letters | block) & EACH_BYTE(0x80U);
        memcpy(out + size, &lower, 8);
        if (others)
            return size + (size_t)__builtin_ctzll(others) / 8;
    }
    return TG_WORD_SOURCE_BYTES;
}

tg_text tg_words_next(tg_word_reader *reader) {
    while (reader->at < reader->end) {
        const uint8_t *at = reader->at;
        if (is_ascii_letter(*at)) {
            size_t size = copy_ascii_run(at, reader->end, (char *)reader->buffer);
            if (at + size == reader->end || at[size] < 0x80) {
                reader->at += size;
                return (tg_text){(const char *)reader->buffer, size};
            }
        } else if (*at <= ' ' || *at == 0x7f) {
            reader->at++;
            continue;
        } else if (*at < 0x80) {
            while (reader->at < reader->end && *reader->at == *at) /* "-----" is one word */
                reader->at++;
            return (tg_text){(const char *)at, 1};
        }
        tg_text word = read_unicode_word(reader);
        if (word.size)
            return word;
    }
    return (tg_text){0};
}

bool tg_is_punctuation(tg_text word) {
    const uint8_t *bytes = (const uint8_t *)word.data;
    if (*bytes < 0x80)
        return !is_ascii_letter(*bytes);
    utf8proc_category_t category =
        utf8proc_category(read_character(bytes, bytes + word.size).point);
    return category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO;
}
