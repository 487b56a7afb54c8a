/* An encoder's subword tokenizer, read from its tokenizer.json. See docs/tokenizers.md. */
#pragma once

#include "base/error.h"
#include "base/lists.h"

/* Immutable once open, so threads may share it. */
typedef struct tg_tokenizer tg_tokenizer;

/* `json` is untrusted and need not outlive the call. `source` names it in messages. */
TG_MUST_USE tg_status tg_tokenizer_open(tg_text json, const char *source, tg_tokenizer **out,
                                        tg_error *error);

/* Gives each text's ids, special tokens included. A text that would pass `max_tokens` keeps its
 * start and is counted in `cut_count`, which may be NULL. SIZE_MAX keeps every token. */
TG_MUST_USE tg_status tg_tokenizer_encode(const tg_tokenizer *tokenizer, const tg_text *texts,
                                          size_t count, size_t max_tokens, int threads,
                                          tg_lists *out, size_t *cut_count, tg_error *error);

/* The largest id that it can emit, plus one. */
size_t tg_tokenizer_size(const tg_tokenizer *tokenizer);

/* How many special tokens go before a text, and after it. */
void tg_tokenizer_specials(const tg_tokenizer *tokenizer, size_t *before, size_t *after);

void tg_tokenizer_free(tg_tokenizer *tokenizer);
