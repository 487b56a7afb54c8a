/* Ids back to text, for a Unigram tokenizer with the Metaspace decoder, as T5 has. */
#pragma once

#include <jansson.h>

#include "base/memory.h"

/* Starts zeroed. */
typedef struct {
    json_t *root;    /* owns the strings */
    tg_text *pieces; /* [count]; empty for a special token */
    size_t count;
    tg_text space; /* what stands for a space in a piece */
    int32_t unknown_id;
} tg_detokenizer;

/* `json` is a file that tg_tokenizer_open has accepted. Free the result even after a failure. */
TG_MUST_USE tg_status tg_detokenizer_open(tg_text json, const char *source, tg_detokenizer *out,
                                          tg_error *error);

/* Appends the text of `ids`, with no space at either end. Special tokens give nothing, and neither
 * do ids past the vocabulary. */
TG_MUST_USE tg_status tg_detokenize(const tg_detokenizer *detokenizer, const int32_t *ids,
                                    size_t count, tg_buffer *out, tg_error *error);

void tg_detokenizer_free(tg_detokenizer *detokenizer);
