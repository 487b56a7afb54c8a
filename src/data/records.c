#include "data/records.h"

#include "data/layout.h"
#include "data/lookup.h"
#include "data/sniff.h"

static const char *const oddity_notes[TG_ODDITY_COUNT] = {
    [TG_BLANK_ROW] = "skipped as blank",
    [TG_REPEATED_HEADER] = "skipped as a copy of the header",
    [TG_SHORT_ROW] = "with too few cells; the missing ones count as empty",
    [TG_ROW_WITHOUT_TEXT] = "with no text",
    [TG_REJOINED_ROW] = "with too many cells, read as a text that holds the separator",
    [TG_LONG_ROW] = "with cells past the last column, which were ignored",
    [TG_STRAY_QUOTES] = "with quotes that break CSV's rules, which were kept as text",
};

static void tally(tg_records *records, tg_oddity oddity) {
    if (!records->oddities[oddity].rows++)
        records->oddities[oddity].first_line = records->input.row.line;
}

static void report_oddities(tg_records *records) {
    for (tg_oddity oddity = 0; oddity < TG_ODDITY_COUNT; oddity++) {
        size_t rows = records->oddities[oddity].rows;
        if (rows)
            tg_note(records->input.monitor, "%s: %zu row%s (%sline %zu) %s",
                    records->input.source.name, rows, rows == 1 ? "" : "s",
                    rows == 1 ? "" : "from ", records->oddities[oddity].first_line,
                    oddity_notes[oddity]);
        records->oddities[oddity].rows = 0;
    }
}

static tg_status understand(tg_records *records, bool streaming, tg_error *error) {
    tg_input *input = &records->input;
    TG_CHECK(
        tg_source_open(&input->source, input->path, input->options->encoding, streaming, error));
    TG_CHECK(tg_sniff(input, &records->profile, error));
    bool profiled = input->format == TG_TABLE || input->format == TG_JSONL;
    if (profiled && records->profile.complete && !records->profile.rows) {
        records->choice = (tg_choice){.text_count = 1, .label = TG_NONE, .id = TG_NONE};
        return TG_OK; /* with no rows, there is nothing to choose by or for */
    }
    TG_CHECK(tg_choose_columns(input, &records->profile, &records->choice, error));
    tg_note_layout(input, &records->choice);
    return TG_OK;
}

tg_status tg_records_open(const char *path, tg_label_use use, bool streaming,
                          const tg_options *options, const tg_columns *preferred,
                          const tg_monitor *monitor, tg_records **records, tg_error *error) {
    tg_records *opened;
    TG_CHECK(TG_NEW(opened, 1, error));
    if (options)
        opened->options = *options;
    else
        tg_options_init(&opened->options);
    opened->input = (tg_input){
        .path = tg_arena_copy(&opened->arena, path, strlen(path)),
        .options = &opened->options,
        .preferred = {preferred && preferred->text ? preferred->text : "",
                      preferred && preferred->label ? preferred->label : ""},
        .use = use,
        .monitor = monitor,
    };
    tg_status status =
        opened->input.path ? understand(opened, streaming, error) : tg_out_of_memory(error);
    if (status == TG_OK)
        *records = opened;
    else
        tg_records_free(opened);
    return status;
}

void tg_records_free(tg_records *records) {
    if (!records)
        return;
    tg_input_close(&records->input);
    tg_profile_free(&records->profile);
    free(records->joined.data);
    tg_arena_free(&records->arena);
    free(records);
}

/* Whether the cell `shift` places after the label's column holds a label that the sample had. */
static bool label_fits(const tg_records *records, size_t shift) {
    size_t column = records->choice.label;
    return column != TG_NONE &&
           tg_profile_has(&records->profile, column, tg_cell(&records->input.row, column + shift));
}

static void rejoin(tg_row *row, size_t column, size_t surplus) {
    tg_text *cells = row->cells + column;
    *cells = tg_trim(tg_between(cells[0].data, tg_end(cells[surplus])));
    row->count -= surplus;
    memmove(cells + 1, cells + 1 + surplus, (row->count - column - 1) * sizeof *cells);
}

/* Surplus cells are the pieces of a text that was not quoted, or notes beside the table. Where the
 * text is not last, the place of the label tells which. */
static tg_status mend_long_row(tg_records *records, size_t surplus, tg_error *error) {
    tg_input *input = &records->input;
    const tg_choice *choice = &records->choice;
    size_t width = input->header.count, text = choice->text[choice->text_count - 1];
    bool label_follows = choice->label != TG_NONE && choice->label > text;
    if (text + 1 == width || (label_follows && label_fits(records, surplus))) {
        rejoin(&input->row, text, surplus);
        tally(records, TG_REJOINED_ROW);
    } else if (label_follows && label_fits(records, 0)) {
        tally(records, TG_LONG_ROW);
    } else {
        return tg_fail_at(error, input->source.name, input->row.line,
                          "the row has %zu cells but the table has %zu columns; put double quotes "
                          "round any cell that holds the separator",
                          width + surplus, width);
    }
    return TG_OK;
}

static tg_status fit_row(tg_records *records, tg_error *error) {
    tg_input *input = &records->input;
    tg_row *row = &input->row;
    size_t width = input->header.count, extent = tg_row_extent(row);
    if (input->table.stray_quotes)
        tally(records, TG_STRAY_QUOTES);
    if (extent > width)
        return mend_long_row(records, extent - width, error);
    if (row->count >= width)
        return TG_OK;
    tally(records, TG_SHORT_ROW);
    /* A footer or a broken-off line lands in the first column, and must not become a class. */
    size_t label = records->choice.label;
    if (label < row->count && records->choice.text[0] >= row->count && !label_fits(records, 0))
        row->cells[label].size = 0;
    return TG_OK;
}

static tg_status take_cell(const tg_input *input, size_t column, tg_text *cell, tg_error *error) {
    *cell = tg_cell(&input->row, column);
    if (cell->data != tg_nested_value)
        return TG_OK;
    tg_column_list name = tg_one_column(&input->header, column);
    return tg_fail_at(error, input->source.name, input->row.line,
                      "%s holds nested JSON; it must be a string, a number, a boolean or a list of "
                      "those",
                      name.text);
}

static tg_status take_text(tg_records *records, tg_text *text, tg_error *error) {
    const tg_choice *choice = &records->choice;
    tg_buffer *joined = &records->joined;
    joined->size = 0;
    for (size_t i = 0; i < choice->text_count; i++) {
        TG_CHECK(take_cell(&records->input, choice->text[i], text, error));
        *text = tg_trim(*text);
        if (choice->text_count > 1 && text->size) {
            TG_CHECK(tg_buffer_append(joined, "\n", 1, error));
            TG_CHECK(tg_buffer_append(joined, text->data, text->size, error));
        }
    }
    if (joined->size)
        *text = (tg_text){joined->data + 1, joined->size - 1};
    return TG_OK;
}

/* Concatenated files repeat their header. One in another order would swap the columns. */
static tg_status skip_header(tg_records *records, tg_error *error) {
    const tg_input *input = &records->input;
    for (size_t i = 0; i < TG_MIN(input->row.count, input->header.count); i++)
        if (!tg_same_name(input->row.cells[i], tg_span(input->header.names[i])))
            return tg_fail_at(error, input->source.name, input->row.line,
                              "the header comes again with its columns in another order; give "
                              "every part of the file the same order");
    tally(records, TG_REPEATED_HEADER);
    return TG_OK;
}

/* Where a line is a text, a blank one is an empty text: predictions then match line for line. */
static bool keeps_blank_rows(const tg_input *input) {
    bool one_column = input->format == TG_TABLE && input->header.count == 1;
    return input->source.streaming &&
           (input->format == TG_LINES || input->format == TG_FASTTEXT || one_column);
}

/* Leaves the record's line at 0 if the row is none. */
static tg_status row_to_record(tg_records *records, tg_record *record, tg_error *error) {
    tg_input *input = &records->input;
    bool empty_object = input->format == TG_JSONL && input->row.count;
    if (!tg_row_extent(&input->row) && !empty_object && !keeps_blank_rows(input)) {
        tally(records, TG_BLANK_ROW);
        return TG_OK;
    }
    if (tg_input_at_header(input))
        return skip_header(records, error);
    if (input->format == TG_TABLE)
        TG_CHECK(fit_row(records, error));
    size_t label = input->use == TG_LABELS_IGNORED ? TG_NONE : records->choice.label;
    TG_CHECK(take_text(records, &record->text, error));
    TG_CHECK(take_cell(input, label, &record->label, error));
    TG_CHECK(take_cell(input, records->choice.id, &record->id, error));
    if (!record->text.size && !keeps_blank_rows(input))
        tally(records, TG_ROW_WITHOUT_TEXT);
    record->line = input->row.line;
    return TG_OK;
}

tg_status tg_records_next(tg_records *records, bool wait, tg_record *record, tg_error *error) {
    tg_input *input = &records->input;
    for (record->line = 0; !record->line;) {
        input->source.needed_from = input->cursor.offset;
        TG_CHECK(tg_input_row(input, &input->cursor, wait, error));
        if (!input->row.line) {
            if (input->source.ended)
                report_oddities(records);
            return TG_OK;
        }
        TG_CHECK(row_to_record(records, record, error));
    }
    return TG_OK;
}
