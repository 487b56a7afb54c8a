/* Which encoders suit the texts. */
#pragma once

#include "method/best/parts.h"

/* Sets each part's `encoder` and `named`. If the user names `encoder`, no others are chosen. */
TG_MUST_USE tg_status tg_choose_encoders(const tg_task *task, tg_part parts[TG_MOST_PARTS],
                                         tg_error *error);
