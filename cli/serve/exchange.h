/* One request and its reply. It belongs to one thread at a time. */
#pragma once

#include <jansson.h>

#include "../buffer.h"

typedef struct exchange {
    struct MHD_Connection *connection;
    size_t route;
    double start;

    buffer body;
    size_t received; /* bytes, including those that were not kept */

    /* What the body asks for. The strings belong to `parsed`. */
    json_t *parsed;
    tg_text *texts;
    size_t count, top_k;
    const char *class_name;

    unsigned status; /* 0 until the reply has been written */
    buffer reply;

    struct exchange *next; /* in a queue or a batch */
} exchange;

/* Makes the reply {"error": message}. */
void refuse(exchange *request, unsigned status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Each reads the body, or else refuses the request. */
void read_predict_request(exchange *request);
void read_explain_request(exchange *request);

void exchange_free(exchange *request);
