/* The pre-tokenizer: a list of steps that cut normalized text into words. */
#pragma once

#include "text/subword/piece_model.h"

/* Starts zeroed. */
typedef struct {
    struct tg_pre_tokenizer_step *steps;
    size_t count;
    bool splits_at_spaces; /* the first step ends a word at a space that follows a letter */
    bool is_byte_level;    /* the model is to see the words as bytes */
    bool needs_text_start; /* a step treats the start of the text differently */
} tg_pre_tokenizer;

TG_MUST_USE tg_status tg_pre_tokenizer_read(tg_spec *spec, json_t *json, tg_pre_tokenizer *out);

/* Passes each word of `text` to the model, until `work` is full. */
TG_MUST_USE tg_status tg_pre_tokenize(const tg_pre_tokenizer *pre_tokenizer,
                                      const tg_piece_model *model, tg_text text, bool is_text_start,
                                      tg_subword_work *work);

void tg_pre_tokenizer_free(tg_pre_tokenizer *pre_tokenizer);
