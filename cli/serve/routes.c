/* The course of a request. libmicrohttpd calls on_request once for the headers, once for each piece
 * of the body, once at its end, and once more if a queue has held it. */
#include <assert.h>
#include <stdlib.h>

#include "../progress.h"
#include "embedded.h"
#include "origin.h"
#include "server.h"

/* Most clients read no reply until they have sent everything, so this much of a refused body is
 * read and dropped. */
enum { MOST_DROPPED_BYTES = 64 << 20 };

#define JSON_TYPE "application/json"
#define PAGE_POLICY \
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

enum { PREDICT_ROUTE, EXPLAIN_ROUTE, HEALTH_ROUTE, METRICS_ROUTE };

static const struct {
    const char *path, *method, *type;
    const char *file; /* the whole reply, if it never changes */
} routes[] = {
    [PREDICT_ROUTE] = {"/predict", "POST", JSON_TYPE},
    [EXPLAIN_ROUTE] = {"/explain", "POST", JSON_TYPE},
    [HEALTH_ROUTE] = {"/health", "GET", JSON_TYPE},
    [METRICS_ROUTE] = {"/metrics", "GET", "text/plain; version=0.0.4; charset=utf-8"},
    {"/", "GET", "text/html; charset=utf-8", serve_page_html},
    {"/dom.js", "GET", "text/javascript; charset=utf-8", dom_js},
    {"/page.js", "GET", "text/javascript; charset=utf-8", serve_page_js},
    {"/page.css", "GET", "text/css; charset=utf-8", serve_page_css},
    {"/theme.css", "GET", "text/css; charset=utf-8", theme_css},
};

static const char *header(const server *state, const exchange *request, const char *name) {
    return state->http.lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

/* ---- Reading ---- */

static void check_headers(const server *state, exchange *request, const char *method) {
    const char *host = header(state, request, "Host"), *origin = header(state, request, "Origin");
    if (state->checks_host && host && !is_trusted_host(host, state->allowed_hosts))
        refuse(request, MHD_HTTP_FORBIDDEN,
               "the Host header is not trusted; use localhost or an address, or start the server "
               "with --allow-host NAME");
    else if (origin && !is_trusted_origin(origin, host, state->allowed_hosts))
        refuse(request, MHD_HTTP_FORBIDDEN,
               "pages of other sites may not use this server; if the site is a proxy of yours, "
               "start the server with --allow-host NAME");
    else if (request->route == COUNT(routes))
        refuse(request, MHD_HTTP_NOT_FOUND,
               "there is no such path; use /predict, /explain, /health, /metrics or /");
    else if (strcmp(strcmp(method, "HEAD") ? method : "GET", routes[request->route].method) != 0)
        refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, "%s takes %s", routes[request->route].path,
               routes[request->route].method);
}

/* NULL if memory ran out. */
static exchange *begin(server *state, struct MHD_Connection *connection, const char *path,
                       const char *method) {
    exchange *request = exchange_new();
    if (!request)
        return NULL;
    request->connection = connection;
    request->start = seconds_now();
    state->counts.in_progress++;
    while (request->route < COUNT(routes) && strcmp(routes[request->route].path, path) != 0)
        request->route++;
    check_headers(state, request, method);
    return request;
}

static void check_size(const server *state, exchange *request, size_t size) {
    if (size > state->max_body && !request->status)
        refuse(request, MHD_HTTP_CONTENT_TOO_LARGE,
               "the body is over %zu bytes; send fewer texts at once, or raise --max-body",
               state->max_body);
}

/* Whether to refuse without reading the body: the client is waiting for leave to send it, or it is
 * too long to drop. */
static bool refuses_at_once(const server *state, exchange *request) {
    const char *length = header(state, request, "Content-Length");
    size_t size = length ? strtoull(length, NULL, 10) : 0;
    check_size(state, request, size);
    return request->status && (size > MOST_DROPPED_BYTES || header(state, request, "Expect"));
}

/* False if the connection is to be closed. */
static bool receive(const server *state, exchange *request, const char *piece, size_t size) {
    request->received += size;
    check_size(state, request, request->received);
    if (!request->status)
        put_bytes(&request->body, piece, size);
    if (request->body.failed)
        refuse_for_memory(request);
    return !request->status || request->received <= MOST_DROPPED_BYTES;
}

/* ---- Answering ---- */

/* The queue that will write the reply, or NULL if it has been written. */
static queue *answer(server *state, exchange *request) {
    switch (request->route) {
    case PREDICT_ROUTE:
        read_predict_request(request);
        if (request->status)
            return NULL;
        if (tg_model_has_encoder(state->model))
            return &state->predictions;
        answer_predictions(state, request);
        return NULL;
    case EXPLAIN_ROUTE:
        read_explain_request(request);
        return request->status ? NULL : &state->explanations;
    case HEALTH_ROUTE:
        answer_health(state, request);
        return NULL;
    case METRICS_ROUTE:
        put_metrics(&request->reply, &state->counts, state->model);
        break;
    default:
        put_string(&request->reply, routes[request->route].file);
    }
    request->status = MHD_HTTP_OK;
    return NULL;
}

/* False if memory ran out. */
static bool add_headers(const server *state, const exchange *request, struct MHD_Response *reply) {
    __typeof__(MHD_add_response_header) *add = state->http.add_response_header;
    bool ok = request->status == MHD_HTTP_OK;
    bool added = add(reply, "Content-Type", ok ? routes[request->route].type : JSON_TYPE) &&
                 add(reply, "X-Content-Type-Options", "nosniff");
    if (ok && routes[request->route].file)
        added &= add(reply, "Content-Security-Policy", PAGE_POLICY);
    if (request->status == MHD_HTTP_METHOD_NOT_ALLOWED)
        added &= add(reply, "Allow",
                     strcmp(routes[request->route].method, "GET") ? "POST" : "GET, HEAD");
    if (state->draining)
        added &= add(reply, "Connection", "close");
    return added;
}

/* The reply's bytes stay with the request, which outlives their sending. MHD_NO closes the
 * connection. */
static enum MHD_Result send_reply(server *state, exchange *request) {
    tg_text bytes = {request->reply.data, request->reply.size};
    if (request->reply.failed) {
        request->status = MHD_HTTP_SERVICE_UNAVAILABLE;
        bytes = text_of("{\"error\":\"out of memory; try again, or send less at once\"}\n");
    }
    state->counts.responses[request->status]++;
    if (request->route == PREDICT_ROUTE && request->status == MHD_HTTP_OK)
        count_duration(&state->counts, seconds_now() - request->start);
    struct MHD_Response *reply = state->http.create_response_from_buffer(
        bytes.size, (void *)bytes.data, MHD_RESPMEM_PERSISTENT);
    if (!reply)
        return MHD_NO;
    enum MHD_Result result = MHD_NO;
    if (add_headers(state, request, reply))
        result = state->http.queue_response(request->connection, request->status, reply);
    state->http.destroy_response(reply);
    return result;
}

enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                           const char *method, const char *version, const char *upload,
                           size_t *upload_size, void **slot) {
    (void)version;
    server *state = context;
    assert(state);
    exchange *request = *slot;
    if (!request) {
        request = *slot = begin(state, connection, path, method);
        if (!request)
            return MHD_NO;
        return refuses_at_once(state, request) ? send_reply(state, request) : MHD_YES;
    }
    if (*upload_size) {
        bool goes_on = receive(state, request, upload, *upload_size);
        *upload_size = 0;
        return goes_on ? MHD_YES : MHD_NO;
    }
    queue *line = request->status ? NULL : answer(state, request);
    if (line && queue_add(line, request))
        return MHD_YES;
    if (line)
        refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "the server is stopping; try again");
    return send_reply(state, request);
}

void on_completed(void *context, struct MHD_Connection *connection, void **slot,
                  enum MHD_RequestTerminationCode code) {
    (void)connection;
    (void)code;
    server *state = context;
    if (!*slot)
        return;
    exchange_free(*slot);
    *slot = NULL;
    state->counts.in_progress--;
}
