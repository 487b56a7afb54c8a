/* Converts records into an output: in order, in constant memory, on many threads. */
#pragma once

#include "buffer.h"
#include "output.h"

typedef struct {
    tg_reader *reader; /* or NULL, for the records of `in_memory` */
    tg_batch in_memory;
    size_t taken; /* how many have been handed out */
} record_source;

typedef struct {
    /* Appends the results of a batch, which starts at record `first`. Runs on many threads. */
    tg_status (*convert)(const void *context, const tg_batch *batch, size_t first, int threads,
                         buffer *out, tg_error *error);
    const void *context;
} converter;

/* After a failure, every record before the fault has been written, and none after it. 0 threads
 * means every CPU. */
tg_status stream_records(record_source *source, const converter *job, int threads, output *out,
                         tg_error *error);
