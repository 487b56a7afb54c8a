#include "data/records.h"

#include "data/layout.h"
#include "data/lookup.h"
#include "data/paraphrases.h"
#include "data/ragged.h"
#include "data/sniff.h"

static const char *const oddity_notes[TG_ODDITY_COUNT] = {
    [TG_BLANK_ROW] = "skipped as blank",
    [TG_EMPTY_RECORD] = "skipped for having neither a text nor a label",
    [TG_REPEATED_HEADER] = "skipped as a copy of the header",
    [TG_SHORT_ROW] = "with too few cells; the missing ones count as empty",
    [TG_ROW_WITHOUT_TEXT] = "with no text",
    [TG_REJOINED_ROW] = "with too many cells, read as a text that holds the separator",
    [TG_LONG_ROW] = "with cells past the last column, which were ignored",
    [TG_STRAY_QUOTES] = "with quotes that break CSV's rules, which were kept as text",
    [TG_PADDED_LABEL] = "with spaces round the label, merged with the label as written without",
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
        if (streaming)
            tg_note(input->monitor, "%s has no records", input->source.name);
        records->choice = (tg_choice){.text_count = 1, .label = TG_NONE, .id = TG_NONE};
        return TG_OK; /* with no rows, there is nothing to choose by or for */
    }
    TG_CHECK(tg_choose_columns(input, &records->profile, &records->choice, error));
    tg_note_layout(input, &records->choice);
    input->row.watched = records->choice.label;
    return TG_OK;
}

tg_status tg_records_open(const char *path, tg_label_use use, bool streaming,
                          const tg_options *options, const tg_columns *preferred,
                          const tg_monitor *monitor, tg_records **records, tg_error *error) {
    tg_records *opened;
    TG_CHECK(TG_NEW(opened, 1, error));
    opened->options = tg_options_or_defaults(options);
    /* --text names a column of the training file; extra texts may come in another layout. */
    if (use == TG_LABELS_IGNORED && !streaming && preferred)
        *opened->options.text = '\0';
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

static tg_status fit_row(tg_records *records, tg_error *error) {
    static const tg_oddity oddity_of[] = {[TG_TOO_SHORT] = TG_SHORT_ROW,
                                          [TG_REJOINED] = TG_REJOINED_ROW,
                                          [TG_TOO_LONG] = TG_LONG_ROW};
    tg_row_fit fit;
    TG_CHECK(tg_fit_row(&records->input, &records->profile, &records->choice, &fit, error));
    if (fit != TG_FITS)
        tally(records, oddity_of[fit]);
    if (records->input.table.stray_quotes)
        tally(records, TG_STRAY_QUOTES);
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
    if (!tg_input_in_header_order(input))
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
    if (tg_input_at_blank(input) && !keeps_blank_rows(input)) {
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
    for (size_t i = 0; i < TG_PARAPHRASES; i++) {
        size_t column = i < tg_paraphrases_read(input, &records->choice)
                            ? records->choice.paraphrases[i]
                            : TG_NONE;
        TG_CHECK(take_cell(input, column, &record->paraphrases[i], error));
    }
    if (!record->text.size && !record->label.size && !input->source.streaming) {
        tally(records, TG_EMPTY_RECORD);
        return TG_OK;
    }
    if (record->label.size && input->row.padded)
        tally(records, TG_PADDED_LABEL);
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
