#include "exchange.h"

#include <math.h>
#include <microhttpd.h>
#include <stdarg.h>
#include <stdlib.h>

#include "../escape.h"

enum { MOST_TEXTS = 10000 };

exchange *exchange_new(void) {
    exchange *request = calloc(1, sizeof *request);
    if (request)
        request->body.may_fail = request->reply.may_fail = true;
    return request;
}

void exchange_free(exchange *request) {
    free(request->body.data);
    document_free(&request->parsed);
    free(request->texts);
    free(request->reply.data);
    free(request);
}

void refuse(exchange *request, unsigned status, const char *format, ...) {
    char message[sizeof(tg_error){0}.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    request->status = status;
    request->reply.size = 0;
    put_string(&request->reply, "{\"error\":");
    put_json_string(&request->reply, text_of(message));
    put_string(&request->reply, "}\n");
}

void refuse_for_memory(exchange *request) {
    request->status = MHD_HTTP_SERVICE_UNAVAILABLE;
    request->reply.failed = true;
}

/* NULL if the request has been refused. */
static const json_t *parse_body(exchange *request, const char *example) {
    json_error_t fault;
    if (!parse_document(&request->parsed, request->body.data, request->body.size, &fault))
        refuse_for_memory(request);
    else if (!request->parsed.root)
        refuse(request, MHD_HTTP_BAD_REQUEST,
               "the body is not JSON in UTF-8 (line %d, column %d); send %s", fault.line,
               fault.column, example);
    return request->parsed.root;
}

static bool make_room(exchange *request, size_t texts) {
    request->count = texts;
    request->texts = calloc(texts ? texts : 1, sizeof *request->texts);
    if (!request->texts)
        refuse_for_memory(request);
    return request->texts != NULL;
}

static tg_text text_in(const json_t *string) {
    return (tg_text){json_string_value(string), json_string_length(string)};
}

static void take_texts(exchange *request, const json_t *list) {
    size_t count = json_array_size(list);
    if (count > MOST_TEXTS)
        refuse(request, MHD_HTTP_CONTENT_TOO_LARGE,
               "%zu texts are too many; send at most %d at once", count, MOST_TEXTS);
    if (request->status || !make_room(request, count))
        return;
    for (size_t i = 0; i < count && !request->status; i++) {
        request->texts[i] = text_in(json_array_get(list, i));
        if (!request->texts[i].data)
            refuse(request, MHD_HTTP_BAD_REQUEST, "texts[%zu] is not a string", i);
    }
}

/* Some languages write every number with a point. */
static bool is_count(double number) {
    return number >= 1 && number == floor(number);
}

void read_predict_request(exchange *request) {
    static const char example[] = "{\"texts\": [\"...\"]}, with \"top_k\": K if you wish";
    const json_t *body = parse_body(request, example);
    if (!body)
        return;
    const json_t *texts = json_object_get(body, "texts"), *top_k = json_object_get(body, "top_k");
    if (!json_is_array(texts) || json_object_size(body) != 1U + (top_k != NULL)) {
        refuse(request, MHD_HTTP_BAD_REQUEST, "the body must be %s", example);
    } else if (top_k && !json_is_null(top_k) && !is_count(json_number_value(top_k))) {
        refuse(request, MHD_HTTP_BAD_REQUEST, "top_k must be an integer from 1");
    } else {
        request->top_k = (size_t)fmin(json_number_value(top_k), INT32_MAX);
        take_texts(request, texts);
    }
}

void read_explain_request(exchange *request) {
    static const char example[] = "{\"text\": \"...\"}, with \"class\": LABEL if you wish";
    const json_t *body = parse_body(request, example);
    if (!body)
        return;
    const json_t *text = json_object_get(body, "text"), *label = json_object_get(body, "class");
    tg_text name = text_in(label);
    bool is_name = name.data && strlen(name.data) == name.size; /* a NUL would cut it short */
    if (!json_is_string(text) || json_object_size(body) != 1U + (label != NULL) ||
        (label && !json_is_null(label) && !is_name)) {
        refuse(request, MHD_HTTP_BAD_REQUEST, "the body must be %s", example);
    } else if (make_room(request, 1)) {
        *request->texts = text_in(text);
        request->class_name = name.data;
    }
}
