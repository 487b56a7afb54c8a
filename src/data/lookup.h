/* Columns as users and messages refer to them: by name, or by number from 1. */
#pragma once

#include "data/input.h"

/* Columns listed for a message: "'title', 'body', 4". Starts zeroed. Only the first few show. */
typedef struct {
    char text[512];
    size_t count;
    size_t first; /* the column that was added first */
} tg_column_list;

void tg_list_column(tg_column_list *list, const tg_header *header, size_t column);
tg_column_list tg_one_column(const tg_header *header, size_t column);
tg_column_list tg_all_columns(const tg_header *header);

/* The columns of this name: spelled exactly so or, failing that, in another letter case. */
tg_column_list tg_columns_named(const tg_header *header, tg_text name);
/* The column with this number, or TG_NONE. */
size_t tg_column_numbered(const tg_header *header, tg_text number);
/* The one column that a setting means. `flag` names the setting in the error. */
TG_MUST_USE tg_status tg_find_column(const tg_input *input, tg_text wanted, const char *flag,
                                     size_t *column, tg_error *error);
