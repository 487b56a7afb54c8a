#include "data/profile.h"

#include <math.h>

enum {
    SAMPLE_ROWS = 500,
    CELL_BYTES = 2048,     /* of a cell that are examined */
    COLUMN_VALUES = 20000, /* of one column that are remembered */
    ALL_VALUES = 1000000
};

static void count_letters(tg_text cell, tg_column_profile *column) {
    size_t letters = 0, gaps = 0;
    for (size_t i = 0; i < cell.size; i++) {
        unsigned char byte = (unsigned char)cell.data[i];
        letters += byte >= 0x80 || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
        gaps += byte == ' ' || byte >= 0xe0;
    }
    column->letters += letters;
    column->phrases += gaps > 0;
}

static tg_status add_cell(tg_profile *profile, size_t index, tg_text cell, bool in_place,
                          tg_error *error) {
    tg_column_profile *column = &profile->columns[index];
    column->filled++;
    column->figures += tg_is_figure(cell);
    count_letters(tg_prefix(cell, CELL_BYTES), column);
    if (!in_place || column->distinct >= TG_MIN(COLUMN_VALUES, ALL_VALUES / profile->count))
        return TG_OK;
    size_t known = profile->values.count, number;
    TG_CHECK(tg_distinct_add(&profile->values, cell, index, &number, error));
    column->counted++;
    column->distinct += number == known;
    return TG_OK;
}

static tg_status widen(tg_profile *profile, size_t count, tg_error *error) {
    TG_CHECK(TG_RESERVE(profile->columns, profile->capacity, count, error));
    while (profile->count < count)
        profile->columns[profile->count++] = (tg_column_profile){0};
    return TG_OK;
}

static tg_status add_row(tg_profile *profile, const tg_input *input, tg_error *error) {
    const tg_row *row = &input->row;
    size_t extent = tg_row_extent(row), width = input->header.count;
    if (tg_input_at_blank(input) || tg_input_at_header(input))
        return TG_OK;
    TG_CHECK(widen(profile, width, error));
    if (!profile->rows++)
        profile->first_row_cells = row->count;
    /* In a ragged row a value may be in the wrong column, unless every row ends in a separator. */
    bool in_place = row->count > width ? extent <= width && row->count == profile->first_row_cells
                                       : row->count > 1 || width == 1;
    for (size_t i = 0; i < TG_MIN(extent, width); i++)
        if (row->cells[i].size)
            TG_CHECK(add_cell(profile, i, row->cells[i], in_place, error));
    return TG_OK;
}

tg_status tg_profile_input(tg_profile *profile, tg_input *input, bool all, tg_error *error) {
    tg_profile_free(profile);
    tg_cursor at = input->cursor;
    uint64_t stop = at.offset + TG_SAMPLE_BYTES;
    input->discovering = true;
    while (all || !profile->rows || (profile->rows < SAMPLE_ROWS && at.offset < stop)) {
        TG_CHECK(tg_input_row(input, &at, !profile->rows && input->named, error));
        if (!input->row.line) {
            profile->complete = input->source.ended;
            break;
        }
        TG_CHECK(add_row(profile, input, error));
    }
    input->discovering = false;
    return widen(profile, input->header.count, error);
}

tg_status tg_profile_learn(tg_profile *profile, size_t column, tg_text value, tg_error *error) {
    return value.size ? add_cell(profile, column, value, true, error) : TG_OK;
}

double tg_prose_score(const tg_profile *profile, size_t column) {
    const tg_column_profile *cells = &profile->columns[column];
    if (!cells->filled)
        return 0;
    double wordiness = 0.2 + 0.8 * (double)cells->phrases / (double)cells->filled;
    double variety = cells->counted ? (double)cells->distinct / (double)cells->counted : 1;
    return (double)cells->letters / (double)profile->rows * wordiness * sqrt(variety);
}

void tg_profile_free(tg_profile *profile) {
    free(profile->columns);
    tg_distinct_free(&profile->values);
    *profile = (tg_profile){0};
}
