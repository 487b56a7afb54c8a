/* Users' text stays text: in a terminal, a spreadsheet or JSON. */
#pragma once

#include <stdio.h>

#include "buffer.h"

/* Spells control characters out, as \t, \n, \r or \x1b. */
void print_visible(FILE *stream, const char *string);
void print_line(FILE *stream, const char *prefix, const char *string);

/* A cell that is no formula and stays in its row and column. `separator` is ',' or '\t'. */
void put_cell(buffer *out, tg_text text, char separator);
void put_json_string(buffer *out, tg_text text);
