/* JSON Lines: one object a line, whose keys are the columns. */
#pragma once

#include "data/names.h"
#include "data/row.h"

/* Whether input that begins with this line is meant as JSON, be it valid JSON Lines or not. */
bool tg_looks_like_json(tg_text line);

/* Fills the row, whose `line` is set, with a cell for each column of `header`. A key that is not
 * there becomes a new column if `discover` is set, and is ignored otherwise. */
TG_MUST_USE tg_status tg_jsonl_row(tg_text line, const char *file_name, tg_header *header,
                                   bool discover, tg_row *row, tg_error *error);
