/* An input as lines of valid UTF-8. A reader keeps a cursor, and looks ahead with a copy of it. */
#pragma once

#include <iconv.h>

#include "base/memory.h"
#include "base/span.h"
#include "data/stream.h"

enum {
    TG_RECORD_MEGABYTES = 256,
    TG_RECORD_BYTES = TG_RECORD_MEGABYTES << 20,
    TG_SAMPLE_BYTES = 1 << 18 /* how far any guess looks ahead */
};

/* A fault in the input, reported as "name:line: ...". */
#define tg_fail_at(error, name, line, format, ...) \
    tg_fail(error, TG_ERROR_FORMAT, "%s:%zu: " format, name, (size_t)(line), ##__VA_ARGS__)

typedef struct {
    uint64_t offset; /* in the decoded input */
    size_t line;     /* from 1 */
} tg_cursor;

/* Starts zeroed. */
typedef struct {
    const char *name;
    bool streaming; /* looking ahead never waits for a pipe */
    bool ended;     /* all that there is has reached `window` */
    char line_end;
    uint64_t needed_from; /* the reader promises not to go back before this offset */

    tg_stream stream;
    const char *encoding;
    iconv_t decoder;     /* NULL for UTF-8 */
    tg_buffer undecoded; /* the start of a character that a chunk cut in two */
    bool undecodable;    /* the bytes that follow `window` do not decode */
    tg_buffer window;
    uint64_t window_offset;
} tg_source;

/* Waits for the first line. Borrows `path` and `encoding`, which is empty for UTF-8. */
TG_MUST_USE tg_status tg_source_open(tg_source *source, const char *path, const char *encoding,
                                     bool streaming, tg_error *error);

/* The line at `cursor`, without its line end or byte-order mark, valid until the next call.
 * Its data is NULL if the source has ended, or is streaming and would have to `wait`. */
TG_MUST_USE tg_status tg_source_line(tg_source *source, tg_cursor *cursor, bool wait, tg_text *line,
                                     tg_error *error);

static inline const char *tg_source_at(const tg_source *source, tg_cursor cursor) {
    return source->window.data + (cursor.offset - source->window_offset);
}

void tg_source_close(tg_source *source);
