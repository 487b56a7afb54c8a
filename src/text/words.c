#include "text/words.h"

#include <string.h>
#include <utf8proc.h>

#include "base/memory.h"
#include "base/vectorized.h"

typedef enum { SEPARATOR, LETTER, MARK, STANDALONE } character_kind;

typedef struct {
    int32_t point;
    int size; /* in bytes */
    character_kind kind;
} character;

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

/* A bit for each of a window's flags, which are 0 or 1. The product gathers eight in its top byte.
 */
static inline uint64_t mask_of(const uint8_t flags[TG_WORD_WINDOW]) {
    uint64_t mask = 0;
#pragma GCC unroll 8
    for (int at = 0; at < TG_WORD_WINDOW; at += 8) {
        uint64_t eight; /* little-endian, as model files are */
        memcpy(&eight, flags + at, 8);
        mask |= eight * 0x0102040810204080U >> 56 << at;
    }
    return mask;
}

static inline bool is_space(uint8_t byte) {
    return (byte <= ' ') | (byte == 0x7f);
}

/* Finds the words that lie whole in the ASCII at the cursor. A word that touches the window's end,
 * or a byte that is not ASCII, may go on there. bytes[TG_WORD_WINDOW + 1] start at the cursor. */
TG_VECTORIZED static void split_window(tg_word_reader *restrict reader,
                                       const uint8_t *restrict bytes) {
    uint8_t letters[TG_WORD_WINDOW], visible[TG_WORD_WINDOW], repeated[TG_WORD_WINDOW];
    uint8_t high = 0;
    for (int i = 0; i < TG_WORD_WINDOW; i++) {
        letters[i] = tg_is_alphanumeric(bytes[i]);
        visible[i] = !is_space(bytes[i]);
        repeated[i] = bytes[i] == bytes[i + 1];
        reader->folded[i] = (char)(bytes[i] | (-letters[i] & 0x20)); /* digits have this bit */
        high |= bytes[i];
    }
    int last = TG_WORD_WINDOW - 1; /* the last byte that can end a word by following it */
    if (high >= 0x80)
        for (last = -1; bytes[last + 1] < 0x80;)
            last++;
    reader->window = reader->at;
    reader->letters = mask_of(letters);
    reader->breaks = ~(mask_of(repeated) << 1 | (reader->letters & reader->letters << 1));
    int final_break = last - __builtin_clzll(reader->breaks << (TG_WORD_WINDOW - 1 - last));
    reader->starts = reader->breaks & mask_of(visible) & ((UINT64_C(1) << final_break) - 1);
}

/* The cursor is at a byte of ASCII. */
static void fill_window(tg_word_reader *reader) {
    size_t left = (size_t)(reader->end - reader->at);
    uint8_t padded[TG_WORD_WINDOW + 1];
    if (left <= TG_WORD_WINDOW) {
        memset(padded, ' ', sizeof padded);
        memcpy(padded, reader->at, left);
    }
    split_window(reader, left <= TG_WORD_WINDOW ? padded : reader->at);
}

tg_text tg_words_refill(tg_word_reader *reader) {
    while (reader->at < reader->end) {
        const uint8_t *at = reader->at;
        if (is_space(*at)) {
            reader->at++;
            continue;
        }
        if (*at < 0x80) {
            fill_window(reader);
            if (reader->starts)
                break;
        }
        if (*at < 0x80 && !tg_is_alphanumeric(*at)) {
            while (reader->at < reader->end && *reader->at == *at)
                reader->at++;
            return (tg_text){(const char *)at, 1};
        }
        tg_text word = read_unicode_word(reader);
        if (word.size)
            return word;
    }
    return (tg_text){0};
}

bool tg_is_unicode_punctuation(tg_text word) {
    const uint8_t *bytes = (const uint8_t *)word.data;
    utf8proc_category_t category =
        utf8proc_category(read_character(bytes, bytes + word.size).point);
    return category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO;
}
