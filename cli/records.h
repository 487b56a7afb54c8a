/* Predictions as TSV, CSV or JSON Lines. Labels are escaped once, so that a record costs a few
 * copies and no allocation. */
#pragma once

#include "buffer.h"
#include "command.h"

/* Never changes once made, so threads share it. */
typedef struct {
    const tg_model *model;
    size_t classes, top_k;
    bool multi_label, with_ids;
    char separator; /* between cells; 0 for JSON Lines */
    char joiner;    /* between the labels in one cell */
    buffer *labels; /* [classes], escaped */
} record_format;

/* The separator that --format, or else the output's extension, asks for. */
tg_status choose_separator(const invocation *call, char *separator, tg_error *error);

/* Labels in one cell are joined by the first of , ; and | that is in none of them. `used` is the
 * union of every label's joiners_in. */
unsigned joiners_in(const char *label);
char unused_joiner(unsigned used);

record_format record_format_new(const tg_model *model, const invocation *call, char separator);
void record_format_free(record_format *format);

size_t count_truncated(const tg_prediction *predictions, size_t count);

/* Only CSV has a header, so that the other formats give exactly one line for each record. */
void put_header(buffer *out, const record_format *format);
void put_records(buffer *out, const record_format *format, const tg_batch *batch,
                 const tg_prediction *predictions, const float *probabilities);
