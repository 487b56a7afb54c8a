/* Rows with more or fewer cells than their table has columns. */
#pragma once

#include "data/columns.h"

typedef enum {
    TG_FITS,
    TG_TOO_SHORT,
    TG_REJOINED, /* the surplus cells were pieces of the text */
    TG_TOO_LONG  /* the surplus cells lie beside the table */
} tg_row_fit;

/* Puts the cells of the input's current row in their columns, or fails if it is unclear how. */
TG_MUST_USE tg_status tg_fit_row(tg_input *input, tg_profile *profile, const tg_choice *choice,
                                 tg_row_fit *fit, tg_error *error);
