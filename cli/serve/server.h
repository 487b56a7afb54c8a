/* What the parts of the server share. Nothing that handles a request may end the process, as
 * allocate() would: a request that lacks memory is refused, or its connection closed. */
#pragma once

#include "../records.h"
#include "metrics.h"
#include "queue.h"

typedef struct {
    const tg_model *model;
    const char *method;
    record_format format;
    int threads; /* of each call of the model */
    size_t max_body;
    const char *allowed_hosts;
    bool checks_host;

    microhttpd http;
    queue predictions, explanations;
    metrics counts;
    atomic_bool draining;
} server;

/* answers.c: the replies that come from the model. The context is a server. */
void answer_predictions(void *context, exchange *batch);
void answer_explanations(void *context, exchange *batch);
void answer_health(const server *state, exchange *request);

/* routes.c: libmicrohttpd's callbacks. The context is a server, and `slot` holds an exchange. */
enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                           const char *method, const char *version, const char *upload,
                           size_t *upload_size, void **slot);
void on_completed(void *context, struct MHD_Connection *connection, void **slot,
                  enum MHD_RequestTerminationCode code);
