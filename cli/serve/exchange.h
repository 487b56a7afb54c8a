/* One request and its reply. It belongs to one thread at a time. */
#pragma once

#include "../buffer.h"
#include "parse.h"

typedef struct exchange {
    struct MHD_Connection *connection;
    size_t route;
    double start;

    buffer body;
    size_t received; /* bytes, including those that were not kept */

    /* What the body asks for. The strings belong to `parsed`. */
    json_document parsed;
    tg_text *texts;
    size_t count, top_k;
    const char *class_name;

    unsigned status; /* 0 until the reply has been written */
    buffer reply;    /* if it has failed, a fixed refusal is sent in its place */

    struct exchange *next; /* in a queue or a batch */
} exchange;

/* NULL if memory ran out. */
exchange *exchange_new(void);
void exchange_free(exchange *request);

/* Makes the reply {"error": message}. */
void refuse(exchange *request, unsigned status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Says that memory ran out, and needs none to do so. */
void refuse_for_memory(exchange *request);

/* Each reads the body, or else refuses the request. */
void read_predict_request(exchange *request);
void read_explain_request(exchange *request);
