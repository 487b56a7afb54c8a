/* Where results go. A regular file is written beside its destination and renamed when complete, so
 * a failure or an interruption leaves an earlier file as it was. */
#pragma once

#include "command.h"

typedef struct {
    FILE *stream;
    const char *name;  /* for messages */
    char *partial;     /* the file being written; NULL if the stream is the output itself */
    char *destination; /* what that file will replace */
} output;

/* Whether `path` means standard input or output: NULL or "-". */
bool is_standard(const char *path);

typedef struct {
    const char *name; /* for --format, and as an extension; NULL ends a list */
    int value;
} named_format;

/* The format that --format names, or else the extension of -o, or else the first of `formats`.
 * An error offers the `choices`. */
tg_status choose_format(const invocation *call, const named_format *formats, const char *choices,
                        int *value, tg_error *error);

/* Refuses the name of a picture or a PDF, which could not be opened if it held SVG or HTML. */
tg_status check_extension(const char *path, const char *remedy, tg_error *error);

/* Refuses an output that is the same regular file as an input, under any name. */
tg_status check_distinct(const char *output_path, const char *input_path, tg_error *error);

/* The same for -o and every file that the command line names; at most one may be standard input. */
tg_status check_inputs(const invocation *call, tg_error *error);

/* Two outputs may be open at a time. */
tg_status output_open(const char *path, output *out, tg_error *error);
/* Whether two open outputs would end in one place. */
bool outputs_collide(const output *a, const output *b);
/* Nothing is held back, so that whoever reads a pipe sees it at once. */
tg_status output_write(output *out, const char *data, size_t size, tg_error *error);
/* Keeps the result only if `status` is TG_OK. Returns the final status. */
tg_status output_close(output *out, tg_status status, tg_error *error);

/* Describes errno. A reader that has left, as `head` does, gives TG_ERROR_CANCELLED. */
tg_status fail_to_write(const char *name, tg_error *error);
