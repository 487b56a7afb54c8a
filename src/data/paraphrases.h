/* Which columns hold paraphrases. They read just like the text, so they are found by name first. */
#pragma once

#include "data/columns.h"

/* Completes a choice that holds only what the settings name. The columns that `paraphrases` names
 * must exist, except in a file that is read for a model or beside a training file. */
TG_MUST_USE tg_status tg_choose_paraphrases(tg_input *input, tg_profile *profile, tg_choice *choice,
                                            tg_error *error);

/* Whether the column is chosen for paraphrases or is named as they are by default. */
bool tg_holds_paraphrases(const tg_header *header, const tg_choice *choice, size_t column);

/* How many of the chosen columns are read: they go with the labels. */
static inline size_t tg_paraphrases_read(const tg_input *input, const tg_choice *choice) {
    return input->use == TG_LABELS_IGNORED ? 0 : choice->paraphrase_count;
}
