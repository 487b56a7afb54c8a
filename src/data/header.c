#include "data/header.h"

#include <stdio.h>

/* pandas calls columns 0, 1, 2 when they have no names, after an empty cell for the index. */
static bool counts_columns(const tg_header *header) {
    size_t first = !*header->names[0];
    for (size_t i = first; i < header->count; i++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", i - first);
        if (!tg_is(header->names[i], number))
            return false;
    }
    return header->count >= first + 2;
}

/* A header stands out from the rows below: no cell of it comes again, and it has a word above
 * numbers, or a short new value above classes or long texts. */
static bool stands_out(const tg_header *header, const tg_profile *below, bool has_usual_name) {
    bool above_numbers = false, above_classes = false, shorter = false, plain = true;
    for (size_t i = 0; i < header->count; i++) {
        const tg_column_profile *column = &below->columns[i];
        tg_text name = tg_span(header->names[i]);
        if (!name.size)
            continue;
        if (tg_profile_has(below, i, name) || tg_is_number(name))
            return false;
        plain &= tg_looks_like_name(name);
        above_numbers |= column->filled && column->numbers == column->filled;
        above_classes |= tg_is_categorical(column);
        shorter |= column->filled >= 2 && column->letters > 2 * name.size * column->filled;
    }
    if (has_usual_name)
        return true;
    return header->count >= 2 &&
           (plain ? above_numbers || above_classes || shorter : above_numbers && below->rows >= 2);
}

static tg_status take_names(tg_input *input, const tg_survey *survey, tg_error *error) {
    input->cursor = survey->top;
    TG_CHECK(tg_input_row(input, &input->cursor, true, error));
    const tg_row *row = &input->row;
    if (survey->row_names)
        TG_CHECK(tg_header_add(&input->header, tg_span(""), error));
    for (size_t i = 0; row->line && i < row->count; i++)
        TG_CHECK(tg_header_add(&input->header, row->cells[i], error));
    input->table.width = input->header.count;
    return TG_OK;
}

static tg_status judge_top_row(tg_input *input, const tg_survey *survey, tg_profile *profile,
                               tg_error *error) {
    TG_CHECK(take_names(input, survey, error));
    if (!input->header.count)
        return TG_OK;
    input->named = tg_is(input->options->header, "yes") || survey->names >= 2 ||
                   (survey->names && survey->asked_for) || counts_columns(&input->header);
    TG_CHECK(tg_profile_input(profile, input, false, error));
    input->named = input->named || stands_out(&input->header, profile, survey->names > 0);
    return TG_OK;
}

tg_status tg_settle_header(tg_input *input, const tg_survey *survey, tg_profile *profile,
                           tg_error *error) {
    tg_cursor start = input->cursor;
    input->table.width = survey->width;
    if (!tg_is(input->options->header, "no"))
        TG_CHECK(judge_top_row(input, survey, profile, error));
    if (input->named) {
        if (survey->rows_above)
            tg_note(input->monitor, "%s: the header is on line %zu; skipped the lines above it",
                    input->source.name, survey->top.line);
        return profile->rows ? TG_OK : tg_profile_input(profile, input, false, error);
    }
    tg_header_free(&input->header);
    for (size_t i = 0; i < survey->width; i++)
        TG_CHECK(tg_header_add(&input->header, tg_span(""), error));
    input->cursor = start;
    input->table.width = survey->width;
    return tg_profile_input(profile, input, false, error);
}
