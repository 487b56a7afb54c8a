/* Classifies a reader's records into an output: in order, in constant memory, on many threads. */
#pragma once

#include "output.h"
#include "records.h"

/* After a failure, every record before the fault has been written, and none after it. */
tg_status stream_predictions(tg_reader *reader, const record_format *format, int threads,
                             output *out, tg_error *error);
