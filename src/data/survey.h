/* How well the first rows of an input make a table under one separator. */
#pragma once

#include "data/input.h"

typedef struct {
    char separator;
    size_t rows;    /* that are not blank */
    size_t divided; /* rows of two cells or more */
    size_t spaced;  /* rows whose first separator has a space after it, as in a sentence */
    size_t width;   /* the header's, or else the usual one */
    size_t regular; /* rows of that width */
    /* The row that would be the header: the one with the most known names, else the first that
     * is no title. */
    tg_cursor top;
    size_t rows_above; /* that are not blank */
    size_t names;      /* in it */
    bool top_spaced;   /* it is one of the `spaced` */
    bool names_text;   /* its cells are brief, and one ends in a usual name for text */
    bool asked_for;    /* one of its names is in the settings or the model */
    bool row_names;    /* each row below has one cell more, its number, as R writes tables */
} tg_survey;

/* Looks from the input's cursor, without waiting. `expected` says that the input is a table. */
TG_MUST_USE tg_status tg_survey_table(tg_input *input, char separator, bool expected,
                                      tg_survey *survey, tg_error *error);
/* Whether `a` makes a more convincing table than `b`. */
bool tg_survey_beats(const tg_survey *a, const tg_survey *b);
