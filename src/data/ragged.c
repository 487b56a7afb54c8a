/* Surplus cells are the pieces of a text that was not quoted, or remarks beside the table. If the
 * text comes last they are taken for its pieces. If a label follows the text, the place where a
 * known label stands tells which. */
#include "data/ragged.h"

static void rejoin(tg_row *row, size_t column, size_t surplus) {
    tg_text *cells = row->cells + column;
    *cells = tg_trim(tg_between(cells[0].data, tg_end(cells[surplus])));
    row->count -= surplus;
    memmove(cells + 1, cells + 1 + surplus, (row->count - column - 1) * sizeof *cells);
}

/* Columns that a header leaves unnamed at its end do not count. */
static bool is_last_column(const tg_input *input, size_t column) {
    size_t last = input->header.count - 1;
    while (input->named && last > column && !*input->header.names[last])
        last--;
    return column == last;
}

/* By how many cells the label has been pushed along; TG_NONE if no place or several would do. */
static size_t label_shift(const tg_row *row, const tg_profile *profile, size_t label,
                          size_t surplus) {
    size_t found = TG_NONE;
    for (size_t shift = 0; shift <= surplus; shift++) {
        if (!tg_profile_has(profile, label, tg_cell(row, label + shift)))
            continue;
        if (found != TG_NONE)
            return TG_NONE;
        found = shift;
    }
    return found;
}

static tg_status fit_long_row(tg_input *input, const tg_profile *profile, size_t text, size_t label,
                              tg_row_fit *fit, tg_error *error) {
    tg_row *row = &input->row;
    size_t width = input->header.count, extent = tg_row_extent(row), pieces = TG_NONE;
    if (label != TG_NONE && label > text)
        pieces = label_shift(row, profile, label, row->count - width);
    else if (is_last_column(input, text))
        pieces = TG_MAX(extent, text + 1) - (text + 1);
    if (pieces == TG_NONE && extent > width)
        return tg_fail_at(error, input->source.name, row->line,
                          "the row has %zu cells but the table has %zu columns; put double quotes "
                          "round any cell that holds the separator",
                          extent, width);
    if (pieces && pieces != TG_NONE) {
        rejoin(row, text, pieces);
        row->padded &= label < text; /* else it was a piece of the text that had the spaces */
        *fit = TG_REJOINED;
    } else if (extent > width) {
        *fit = TG_TOO_LONG;
    }
    return TG_OK;
}

tg_status tg_fit_row(tg_input *input, tg_profile *profile, const tg_choice *choice, tg_row_fit *fit,
                     tg_error *error) {
    tg_row *row = &input->row;
    size_t text = choice->text[choice->text_count - 1], label = choice->label;
    *fit = row->count < input->header.count ? TG_TOO_SHORT : TG_FITS;
    if (row->count > input->header.count)
        return fit_long_row(input, profile, text, label, fit, error);
    if (label >= row->count)
        return TG_OK;
    /* A footer or a broken-off line lands in the first column, and must not become a class. */
    if (row->count == 1 && !tg_profile_has(profile, label, row->cells[label]))
        row->cells[label].size = 0;
    /* A sorted file has labels that the sample did not. */
    return label > text ? tg_profile_learn(profile, label, row->cells[label], error) : TG_OK;
}
