/* Saying how an input was understood. */
#pragma once

#include "data/columns.h"

void tg_note_layout(const tg_input *input, const tg_choice *choice);
/* The strings belong to `arena`. */
TG_MUST_USE tg_status tg_copy_layout(const tg_input *input, const tg_choice *choice,
                                     tg_arena *arena, tg_layout *layout, tg_error *error);
