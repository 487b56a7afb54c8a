/* Rows of separated values, with CSV's quoting or with none. */
#pragma once

#include <csv.h>

#include "base/options.h"
#include "data/row.h"
#include "data/source.h"

typedef enum { TG_QUOTES_UNDECIDED, TG_QUOTES_ENCLOSE, TG_QUOTES_ARE_TEXT } tg_quoting;

typedef struct {
    char separator;
    tg_quoting quoting; /* decided at the first quote, from the rows that follow it */
    size_t width;       /* the cells that a row should have; 0 if unknown */
    bool tolerant;      /* while guessing the separator, broken quoting is no error */
    size_t span_limit;  /* bytes that a quoted cell may run on for */
    bool stray_quotes;  /* the last row broke the quoting, and was read as it stands */
    struct csv_parser parser;
} tg_table;

void tg_table_init(tg_table *table, char separator, const tg_options *options);
/* Reads the row at `cursor`, which moves only if there is one. */
TG_MUST_USE tg_status tg_table_row(tg_table *table, tg_source *source, tg_cursor *cursor, bool wait,
                                   tg_row *row, tg_error *error);
void tg_table_free(tg_table *table);
