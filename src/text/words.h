/* Splitting text into words, in any language.
 *
 * A word is a run of letters, digits and marks; or one character of a script that is written
 * without spaces; or one emoji, symbol or punctuation mark. Words come out case-folded and in
 * NFKC. Bytes that are not UTF-8 separate words, as spaces do. */
#pragma once

#include "textgraft.h"

enum {
    TG_WORD_SOURCE_BYTES = 64, /* a longer run is cut into several words */
    TG_WORD_POINTS = 512       /* room for that run once every character is decomposed */
};

/* ASCII is split a window at a time into masks, with a bit for each byte, so that taking a word
 * needs no branch on its bytes. */
enum { TG_WORD_WINDOW = 64 };

typedef struct {
    const uint8_t *at, *end; /* `at` is the end of the latest word */
    const uint8_t *window;
    uint64_t starts;                /* of the window's words that are still to come */
    uint64_t breaks;                /* the bytes that do not continue the one before */
    uint64_t letters;               /* and digits */
    char folded[TG_WORD_WINDOW];    /* the window in lower case */
    int32_t buffer[TG_WORD_POINTS]; /* any other word: as code points, then as UTF-8 */
} tg_word_reader;

static inline void tg_words_begin(tg_word_reader *reader, tg_text text) {
    reader->at = (const uint8_t *)text.data;
    reader->end = text.size ? reader->at + text.size : reader->at;
    reader->starts = 0;
}

/* For tg_words_next: fills a window that has words, or else gives the next word itself. */
tg_text tg_words_refill(tg_word_reader *reader);

/* The next word, valid until the next call; of size 0 at the end of the text. */
static inline tg_text tg_words_next(tg_word_reader *reader) {
    if (!reader->starts) {
        tg_text word = tg_words_refill(reader);
        if (!reader->starts)
            return word;
    }
    int start = __builtin_ctzll(reader->starts);
    size_t more = (size_t)__builtin_ctzll(reader->breaks >> start >> 1);
    reader->starts &= reader->starts - 1;
    reader->at = reader->window + start + 1 + more;
    /* A run of one mark, such as "-----", is that mark. */
    return (tg_text){reader->folded + start, 1 + (more & -(reader->letters >> start & 1))};
}

static inline bool tg_is_alphanumeric(uint8_t byte) {
    return ((uint8_t)((byte | 0x20) - 'a') < 26) | ((uint8_t)(byte - '0') < 10);
}

bool tg_is_unicode_punctuation(tg_text word);

/* Whether a word is punctuation or an ASCII symbol: no sign that a text is understood. */
static inline bool tg_is_punctuation(tg_text word) {
    uint8_t first = (uint8_t)*word.data;
    return first < 0x80 ? !tg_is_alphanumeric(first) : tg_is_unicode_punctuation(word);
}
