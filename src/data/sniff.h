/* Finds an input's format, and a table's separator and header. */
#pragma once

#include "data/profile.h"

/* Leaves the input's cursor on the first row of data, and a sample of the rows in `profile`. */
TG_MUST_USE tg_status tg_sniff(tg_input *input, tg_profile *profile, tg_error *error);
