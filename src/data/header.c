#include "data/header.h"

#include <stdio.h>

enum { WORD_BYTES = 15, ROWS_PER_CLASS = 4 };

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

/* Whether the name over the longest texts is too brief to be one of them. */
static bool tops_long_texts(const tg_header *header, const tg_profile *below) {
    size_t longest = 0;
    for (size_t i = 1; i < header->count; i++)
        if (below->columns[i].letters > below->columns[longest].letters)
            longest = i;
    const tg_column_profile *column = &below->columns[longest];
    tg_text name = tg_span(header->names[longest]);
    bool one_word = name.size <= WORD_BYTES && !tg_has_byte(name, ' ');
    return column->filled >= 2 && column->letters > (one_word ? 2 : 3) * name.size * column->filled;
}

/* No cell of a header is a figure or comes again below. */
static bool has_only_new_words(const tg_header *header, const tg_profile *below) {
    for (size_t i = 0; i < header->count; i++) {
        tg_text name = tg_span(header->names[i]);
        if (tg_profile_has(below, i, name) || tg_is_figure(name))
            return false;
    }
    return true;
}

/* A header of unknown names has words above figures, or brief names above texts or above classes
 * so few that a new one is unlikely. */
static bool stands_out(const tg_header *header, const tg_profile *below) {
    bool above_figures = false, above_classes = false, plain = true;
    for (size_t i = 0; i < header->count; i++) {
        const tg_column_profile *column = &below->columns[i];
        tg_text name = tg_span(header->names[i]);
        plain &= tg_looks_like_name(name);
        if (!name.size || !column->counted)
            continue;
        above_figures |= column->figures == column->filled;
        above_classes |= ROWS_PER_CLASS * column->distinct <= column->counted;
    }
    if (!plain)
        return above_figures && below->rows >= 2;
    return above_figures || above_classes || tops_long_texts(header, below);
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
    if (input->named || !has_only_new_words(&input->header, profile))
        return TG_OK;
    input->named =
        survey->names || (input->header.count >= 2 && stands_out(&input->header, profile));
    if (input->named && !survey->names)
        tg_note(input->monitor,
                "%s: line %zu looks like a header; if it is a record, pass --set header=no",
                input->source.name, survey->top.line);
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
