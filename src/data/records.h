/* The records of an input, one after another: what the reader and the dataset are built on. */
#pragma once

#include "data/columns.h"

/* Valid until the next record is read. */
typedef struct {
    size_t line; /* 0 if there was no record to read */
    tg_text text, id;
    tg_text label; /* a cell, which may be a list */
    tg_text paraphrases[TG_PARAPHRASES];
} tg_record;

/* What was out of the ordinary. Each kind is reported once, at the end. */
typedef enum {
    TG_BLANK_ROW,
    TG_EMPTY_RECORD,
    TG_REPEATED_HEADER,
    TG_SHORT_ROW,
    TG_ROW_WITHOUT_TEXT,
    TG_REJOINED_ROW,
    TG_LONG_ROW,
    TG_STRAY_QUOTES,
    TG_PADDED_LABEL,
    TG_ODDITY_COUNT
} tg_oddity;

typedef struct {
    tg_input input;
    tg_profile profile;
    tg_choice choice;
    tg_buffer joined; /* the text, when several columns hold it */
    struct {
        size_t rows, first_line;
    } oddities[TG_ODDITY_COUNT];
    tg_options options;
    tg_arena arena;
} tg_records;

/* Finds the format and the columns, and notes them. `options` and `preferred` may be NULL.
 * A `streaming` input has a record for every row that could be one, and is never read ahead of
 * what has arrived. */
TG_MUST_USE tg_status tg_records_open(const char *path, tg_label_use use, bool streaming,
                                      const tg_options *options, const tg_columns *preferred,
                                      const tg_monitor *monitor, tg_records **records,
                                      tg_error *error);
TG_MUST_USE tg_status tg_records_next(tg_records *records, bool wait, tg_record *record,
                                      tg_error *error);
void tg_records_free(tg_records *records);
