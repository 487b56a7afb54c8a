/* An open input: rows in any format. The steps that understand it share this state.
 *
 *   stream -> source -> table | jsonl | fasttext -> input -> records -> labels
 *   bytes     lines     rows                                            classes
 *
 * Before the first record, `sniff` finds the format (with `survey` and `header`), `profile` samples
 * the rows, and `columns` chooses among them. */
#pragma once

#include "base/monitor.h"
#include "data/names.h"
#include "data/table.h"

typedef enum { TG_TABLE, TG_JSONL, TG_FASTTEXT, TG_LINES } tg_format;

/* Starts zeroed, but for what the caller asks. */
typedef struct {
    const char *path;
    const tg_options *options;
    tg_columns preferred; /* neither is NULL */
    tg_label_use use;
    const tg_monitor *monitor;

    tg_source source;
    tg_format format;
    tg_table table;
    bool named;       /* the columns have names: a header row, or JSON's keys */
    tg_header header; /* one entry for each column, named or not */
    bool discovering; /* JSON keys that are new become columns */
    tg_cursor cursor; /* the next row of data */
    tg_row row;
} tg_input;

/* Reads the row at `cursor` into `input->row`. */
TG_MUST_USE tg_status tg_input_row(tg_input *input, tg_cursor *cursor, bool wait, tg_error *error);
/* A JSON object is a record even if all its values are empty. */
static inline bool tg_input_at_blank(const tg_input *input) {
    return input->format == TG_JSONL ? !input->row.count : !tg_row_extent(&input->row);
}

/* Whether the current row holds nothing but the header's names, in any order. */
bool tg_input_at_header(const tg_input *input);
/* Whether each of its cells is the name of its own column. */
bool tg_input_in_header_order(const tg_input *input);
void tg_input_close(tg_input *input);
