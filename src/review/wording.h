/* Where a text's words stand, and the text with some of them left out. */
#pragma once

#include "base/memory.h"

typedef struct {
    size_t start, end; /* in bytes */
    size_t word;       /* the same for spellings that fold to one word, such as "Late" and "late" */
} tg_occurrence;

/* Words are numbered from 0, in order of first occurrence. */
typedef struct {
    tg_text text;
    tg_occurrence *occurrences; /* [count], in the order of the text; free it */
    size_t count, capacity;
    size_t words;
} tg_wording;

TG_MUST_USE tg_status tg_wording_read(tg_text text, tg_wording *out, tg_error *error);

/* Writes the text without the words [first, end) and returns its size, which is at most the
 * text's. What is cut out, with the white space around it, becomes one space between words. */
size_t tg_wording_without(const tg_wording *wording, size_t first, size_t end, char *out);
