/* Users' text stays text: in a terminal, a spreadsheet or JSON. */
#pragma once

#include <stdio.h>

#include "buffer.h"

/* Spells control characters out, as \t, \n, \r or \x1b. */
void put_visible(buffer *out, tg_text text);
void print_visible(FILE *stream, const char *string);
void print_line(FILE *stream, const char *prefix, const char *string);

/* A cell that is no formula and stays in its row and column. `separator` is ',' or '\t'. */
void put_cell(buffer *out, tg_text text, char separator);
void put_json_string(buffer *out, tg_text text);
/* Text inside an element or an attribute of SVG or HTML. */
void put_markup(buffer *out, tg_text text);
/* A key of word2vec's format, which has no quoting: spaces and controls become underscores. */
void put_token(buffer *out, tg_text text);
