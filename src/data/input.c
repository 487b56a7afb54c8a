#include "data/input.h"

#include "data/fasttext.h"
#include "data/jsonl.h"

tg_status tg_input_row(tg_input *input, tg_cursor *cursor, bool wait, tg_error *error) {
    tg_row *row = &input->row;
    if (input->format == TG_TABLE)
        return tg_table_row(&input->table, &input->source, cursor, wait, row, error);
    tg_text line;
    TG_CHECK(tg_source_line(&input->source, cursor, wait, &line, error));
    row->line = line.data ? cursor->line - 1 : 0;
    if (!line.data)
        return TG_OK;
    line = tg_trim(line);
    if (input->format == TG_JSONL)
        return tg_jsonl_row(line, input->source.name, &input->header, input->discovering, row,
                            error);
    if (input->format == TG_FASTTEXT)
        return tg_fasttext_row(line, row, error);
    tg_row_clear(row);
    return tg_row_add(row, line, error);
}

bool tg_input_in_header_order(const tg_input *input) {
    for (size_t i = 0; i < TG_MIN(input->row.count, input->header.count); i++)
        if (!tg_same_name(input->row.cells[i], tg_span(input->header.names[i])))
            return false;
    return true;
}

bool tg_input_at_header(const tg_input *input) {
    const tg_row *row = &input->row;
    if (input->format != TG_TABLE || !input->named)
        return false;
    size_t names = 0, numbers = 0;
    for (size_t i = 0; i < row->count; i++) {
        if (!row->cells[i].size)
            continue;
        if (tg_distinct_find(&input->header.spellings, row->cells[i], 0) == TG_NONE)
            return false;
        names++;
        numbers += tg_is_number(row->cells[i]);
    }
    if (numbers == names) /* under pandas' header 0,1,2 the row 2,,1 is a record with no text */
        return names >= 2 && tg_input_in_header_order(input);
    return names >= 2 && !tg_same_text(row->cells[0], row->cells[1]);
}

void tg_input_close(tg_input *input) {
    tg_source_close(&input->source);
    tg_table_free(&input->table);
    tg_header_free(&input->header);
    tg_row_free(&input->row);
}
