/* Added tokens, such as [MASK]: found in the text before it is split, and kept whole. */
#pragma once

#include "text/subword/normalizer.h"
#include "text/subword/trie.h"

/* Starts zeroed. */
typedef struct {
    struct tg_added_token *tokens;
    size_t count, capacity;
    tg_trie spellings; /* to indexes of `tokens` */
    bool starts_token[256];
    bool spans_words;           /* a token has a space in it */
    pcre2_code *word_character; /* if a token must be a word of its own */
} tg_added_tokens;

/* Sorts the file's tokens into those sought before the normalizer runs and those sought after. */
TG_MUST_USE tg_status tg_added_tokens_read(tg_spec *spec, json_t *json,
                                           const tg_normalizer *normalizer, tg_added_tokens *raw,
                                           tg_added_tokens *normalized);

/* A walk through a text. Starts zeroed, but for `text`. */
typedef struct {
    tg_text text;
    size_t searched; /* where the search goes on */
    size_t taken;    /* the end of the last token, with any white space that it took */

    tg_text plain; /* the text before the next token */
    int32_t id;    /* that token, or -1 if `plain` ends the text */
} tg_added_scan;

/* Sets `plain` and `id` from the leftmost, longest token still to come. */
TG_MUST_USE tg_status tg_added_tokens_next(const tg_added_tokens *added, tg_added_scan *scan,
                                           tg_subword_work *work);

void tg_added_tokens_free(tg_added_tokens *added);
