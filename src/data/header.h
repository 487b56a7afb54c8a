/* Whether a table's top row names its columns or is its first record. */
#pragma once

#include "data/profile.h"
#include "data/survey.h"

/* Sets the input's columns, moves its cursor to the first record and profiles the rows. */
TG_MUST_USE tg_status tg_settle_header(tg_input *input, const tg_survey *survey,
                                       tg_profile *profile, tg_error *error);
