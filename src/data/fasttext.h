/* fastText's lines: words that begin with __label__, anywhere in the line, are its labels. */
#pragma once

#include "data/row.h"

bool tg_looks_like_fasttext(tg_text line);
/* Two cells: the list of labels, and the text. */
TG_MUST_USE tg_status tg_fasttext_row(tg_text line, tg_row *row, tg_error *error);
