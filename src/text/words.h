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

typedef struct {
    const uint8_t *at, *end;
    int32_t buffer[TG_WORD_POINTS]; /* the latest word: as code points, then as UTF-8 */
} tg_word_reader;

static inline void tg_words_begin(tg_word_reader *reader, tg_text text) {
    reader->at = (const uint8_t *)text.data;
    reader->end = text.size ? reader->at + text.size : reader->at;
}

/* The next word, valid until the next call; of size 0 at the end of the text. */
tg_text tg_words_next(tg_word_reader *reader);

/* Whether a word is punctuation or an ASCII symbol: no sign that a text is understood. */
bool tg_is_punctuation(tg_text word);
