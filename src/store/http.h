/* The two requests that a hub download needs. Both follow redirects and retry passing faults. */
#pragma once

#include "base/error.h"

enum { TG_HTTP_MAX_TOKEN = 4096 };

typedef struct {
    char token[TG_HTTP_MAX_TOKEN]; /* or empty; sent only to the scheme, host and port asked */
    const char *certificates;      /* a CA bundle, or NULL for the system's */
    long head_timeout, download_timeout; /* seconds of silence */
} tg_http_settings;

/* What the hub says of a file. A header that was absent or too long is empty. */
typedef struct {
    long status;
    char commit[80];     /* X-Repo-Commit */
    char etag[80];       /* X-Linked-Etag, or else ETag, without quotes */
    char error_code[80]; /* X-Error-Code */
} tg_http_facts;

/* TG_ERROR_IO if the server is out of reach or out of order; a refusal is left in facts->status. */
TG_MUST_USE tg_status tg_http_head(const tg_http_settings *settings, const char *url,
                                   tg_http_facts *facts, tg_error *error);

/* Completes the file at `path`, asking only for the bytes that it lacks. */
TG_MUST_USE tg_status tg_http_download(const tg_http_settings *settings, const char *url,
                                       const char *path, const tg_monitor *monitor,
                                       const char *stage, tg_error *error);
