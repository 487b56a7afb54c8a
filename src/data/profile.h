/* What the columns of an input hold, as far as a sample of its rows shows. */
#pragma once

#include "data/input.h"

typedef struct {
    size_t filled;  /* cells that are not empty */
    size_t figures; /* cells that are a number or a date */
    size_t phrases; /* cells of several words, or of a script that may not space its words */
    size_t letters; /* bytes, over all cells */
    size_t counted, distinct; /* different values among the first `counted` cells */
} tg_column_profile;

/* Starts zeroed. */
typedef struct {
    tg_column_profile *columns; /* [header.count] */
    size_t count, capacity;
    size_t rows, first_row_cells;
    bool complete;      /* the sample is the whole input */
    tg_distinct values; /* grouped by column; ragged rows are left out */
} tg_profile;

/* Replaces the profile with one of the rows from the input's cursor: a sample, or all of them.
 * A streaming input is waited for until one row has come. JSON's columns are found on the way. */
TG_MUST_USE tg_status tg_profile_input(tg_profile *profile, tg_input *input, bool all,
                                       tg_error *error);

/* Adds a value met after the sample. */
TG_MUST_USE tg_status tg_profile_learn(tg_profile *profile, size_t column, tg_text value,
                                       tg_error *error);

static inline bool tg_profile_has(const tg_profile *profile, size_t column, tg_text value) {
    return tg_distinct_find(&profile->values, value, column) != TG_NONE;
}

/* Whether values recur as classes do. */
static inline bool tg_is_categorical(const tg_column_profile *column) {
    return column->counted && 3 * column->distinct <= 2 * column->counted;
}

/* How much a column reads like documents: its letters per row, less if its cells are single words
 * (codes, addresses) or repeat. */
double tg_prose_score(const tg_profile *profile, size_t column);
void tg_profile_free(tg_profile *profile);
