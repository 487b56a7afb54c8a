/* Which columns hold the text, the label, the id and the paraphrases. */
#pragma once

#include "data/profile.h"

enum { TG_TEXT_COLUMN_LIMIT = 64 };

typedef struct {
    size_t text[TG_TEXT_COLUMN_LIMIT], text_count;
    size_t label, id; /* or TG_NONE */
    size_t paraphrases[TG_PARAPHRASES], paraphrase_count;
} tg_choice;

/* The settings come first, then the model's columns, the usual names, and last the content.
 * If the sample leaves the label in doubt, the whole input is profiled: it may be sorted. */
TG_MUST_USE tg_status tg_choose_columns(tg_input *input, tg_profile *profile, tg_choice *choice,
                                        tg_error *error);

bool tg_is_text_column(const tg_choice *choice, size_t column);
