/* The commands, and what the command line tells them. The command uses only the library's public
 * header, so it has its own COUNT, CHECK, fail, note and buffer where src/base has the like. */
#pragma once

#include <stdio.h>

#include "textgraft.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Returns a failure to the caller. */
#define CHECK(call) \
    do { \
        tg_status checked_ = (call); \
        if (checked_ != TG_OK) \
            return checked_; \
    } while (0)

enum {
    TRAIN = 1 << 0,
    PREDICT = 1 << 1,
    EVAL = 1 << 2,
    INSPECT = 1 << 3,
    EMBED = 1 << 4,
    EXPLAIN = 1 << 5,
    SERVE = 1 << 6,
    AUDIT = 1 << 7,
    DISTILL = 1 << 8,
    AUGMENT = 1 << 9,
    EVERY_COMMAND = ~0,
    READERS = ~SERVE /* those that read DATA */
};
enum { MOST_OPERANDS = 2 };

typedef struct {
    const char *operands[MOST_OPERANDS]; /* NULL where left out */
    const char *output, *valid, *unlabeled, *format, *plot, *page, *class_name;
    const char *host, *port, *allowed_hosts;
    size_t top_k, trials, limit, max_body, max_connections, idle_timeout; /* 0 where left out */
    int threads;                                                          /* 0: every CPU */
    bool json, words, quiet, help, with_ids;
    tg_options *options;
    const tg_monitor *monitor;
} invocation;

typedef struct {
    const char *name;
    unsigned bit;
    const char *synopsis, *summary, *details;
    const char *setting_groups; /* those that --help lists; NULL for all that bear on training */
    size_t fewest_operands, most_operands;
    tg_status (*run)(const invocation *call, tg_error *error);
} command;

extern const command train_command, predict_command, eval_command, inspect_command, embed_command,
    explain_command, augment_command, serve_command, audit_command, distill_command;

/* Fills `error` and returns `status`. TG_ERROR_ARGUMENT means wrong usage. */
tg_status fail(tg_error *error, tg_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
