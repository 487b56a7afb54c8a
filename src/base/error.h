/* Failures: a status, and a message written once, where the fault is found. */
#pragma once

#include "textgraft.h"

#define TG_MUST_USE __attribute__((warn_unused_result))
#define TG_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

void tg_describe_error(tg_error *error, tg_status status, const char *format, ...) TG_PRINTF(3);

/* Fills `error`, which may be NULL, and yields `code`. A macro, so that analysers see the value. */
#define tg_fail(error, code, ...) (tg_describe_error(error, code, __VA_ARGS__), (code))

/* Returns a failure to the caller. */
#define TG_CHECK(call) \
    do { \
        tg_status checked_ = (call); \
        if (checked_ != TG_OK) \
            return checked_; \
    } while (0)

/* Stores a failure in the function's `status` and jumps to its `done` label. */
#define TG_TRY(call) \
    do { \
        status = (call); \
        if (status != TG_OK) \
            goto done; \
    } while (0)
