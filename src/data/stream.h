/* The bytes of a file or of standard input, through gzip if they begin as gzip does. */
#pragma once

#include <zlib.h>

#include "base/error.h"

enum { TG_CHUNK_BYTES = 1 << 17 };

/* Starts zeroed. */
typedef struct {
    const char *name; /* for messages */
    int descriptor;
    bool owned, started, ended;
    unsigned char *packed; /* [TG_CHUNK_BYTES]; NULL unless the input is gzip */
    z_stream inflater;
    bool in_member; /* gzip files may be concatenated, so the end of one need not be the end */
    bool brimming;  /* the last output filled its chunk, so the inflater may hold more */
} tg_stream;

/* Borrows `path`. */
TG_MUST_USE tg_status tg_stream_open(tg_stream *stream, const char *path, tg_error *error);
/* Whether a read would return without waiting. */
bool tg_stream_ready(const tg_stream *stream);
/* Takes what has arrived, which may be nothing even before `ended` is set. */
TG_MUST_USE tg_status tg_stream_read(tg_stream *stream, char chunk[TG_CHUNK_BYTES], size_t *size,
                                     tg_error *error);
void tg_stream_close(tg_stream *stream);
