/* What every format is parsed into: a row of trimmed cells.
 *
 * A cell that holds a list (a JSON array, fastText's labels) has a line feed before each item.
 * No other cell can begin with one, so the first byte tells them apart. */
#pragma once

#include "base/memory.h"
#include "base/span.h"

enum { TG_COLUMN_LIMIT = 100000 };

/* Starts zeroed. Cells point into the source or into `storage`, and last until the next row. */
typedef struct {
    size_t line; /* where it begins; 0 if there was no row to read */
    tg_text *cells;
    size_t count, capacity;
    tg_buffer storage;
    size_t watched; /* a column, chosen by the caller */
    bool padded;    /* its cell had white space round it */
} tg_row;

/* The data of an empty cell that stands for a JSON object, or an array that is not flat. */
extern const char tg_nested_value[];

static inline tg_text tg_cell(const tg_row *row, size_t column) {
    return column < row->count ? row->cells[column] : (tg_text){"", 0};
}

static inline bool tg_is_list(tg_text cell) {
    return cell.size && *cell.data == '\n';
}

static inline tg_status tg_row_add(tg_row *row, tg_text cell, tg_error *error) {
    TG_CHECK(TG_RESERVE(row->cells, row->capacity, row->count + 1, error));
    row->cells[row->count++] = cell;
    return TG_OK;
}

/* `raw` as the cell of a column. */
static inline tg_text tg_row_trim(tg_row *row, size_t column, tg_text raw) {
    tg_text cell = tg_trim(raw);
    row->padded |= column == row->watched && cell.size && cell.size != raw.size;
    return cell;
}

static inline void tg_row_clear(tg_row *row) {
    row->count = row->storage.size = 0;
    row->padded = false;
}

/* The number of cells up to the last that holds something. */
static inline size_t tg_row_extent(const tg_row *row) {
    size_t extent = row->count;
    while (extent && !row->cells[extent - 1].size && row->cells[extent - 1].data != tg_nested_value)
        extent--;
    return extent;
}

/* Adds an item to the list cell at the end of `buffer`. */
TG_MUST_USE tg_status tg_append_item(tg_buffer *buffer, tg_text item, tg_error *error);
void tg_row_free(tg_row *row);
