/* textgraft: train a text classifier, keep it in one file, classify new text.
 *
 * A fallible function returns a tg_status and takes an optional tg_error last. Output handles are
 * set only on success, and every _free accepts NULL. The library never prints, exits or aborts on
 * input. All text is UTF-8. */
#ifndef TEXTGRAFT_H
#define TEXTGRAFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TG_VERSION "0.1.0"
#define TG_API __attribute__((visibility("default")))

/* ---- Errors ---- */

typedef enum {
    TG_OK,
    TG_ERROR_ARGUMENT, /* the call or a setting is wrong */
    TG_ERROR_MEMORY,
    TG_ERROR_IO,     /* a file or a download failed */
    TG_ERROR_FORMAT, /* data, a checkpoint or a model is malformed or unusable */
    TG_ERROR_UNSUPPORTED,
    TG_ERROR_DEVICE,
    TG_ERROR_NUMERIC,
    TG_ERROR_CANCELLED
} tg_status;

typedef struct {
    tg_status status;
    char message[1024];
} tg_error;

/* Borrowed bytes; no terminator is needed. */
typedef struct {
    const char *data;
    size_t size;
} tg_text;

/* ---- Progress ---- */

/* Callbacks run on the calling thread. Either may be NULL, and so may the monitor. */
typedef struct {
    /* A line for the user: the columns chosen, labels merged, an epoch's scores. */
    void (*note)(void *context, const char *message);
    /* `done` of `total` units of a stage are finished. Returning false cancels the work. */
    bool (*progress)(void *context, const char *stage, uint64_t done, uint64_t total);
    void *context;
} tg_monitor;

/* ---- Settings ---- */

typedef struct tg_options tg_options;

typedef struct {
    const char *name;
    const char *group;
    const char *type;    /* "integer", "number", "flag", "choice", "text" or "duration" */
    const char *initial; /* the default, as tg_options_set would take it */
    const char *choices; /* "a|b|c" for a choice, else NULL */
    double low, high;    /* the range of an integer, a number or a duration */
    const char *help;
} tg_option_info;

/* The declared settings, in order; NULL past the last. */
TG_API const tg_option_info *tg_option_at(size_t index);

TG_API tg_status tg_options_new(tg_options **options, tg_error *error);
TG_API tg_status tg_options_set(tg_options *options, const char *name, const char *value,
                                tg_error *error);
TG_API void tg_options_free(tg_options *options);

#ifdef __cplusplus
}
#endif
#endif
