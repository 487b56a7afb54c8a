#include "exchange.h"

#include <math.h>
#include <microhttpd.h>
#include <stdlib.h>

#include "../escape.h"

enum { MOST_TEXTS = 10000 };

void refuse(exchange *request, unsigned status, const char *format, ...) {
    char *message;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) < 0)
        allocated(NULL);
    va_end(arguments);
    request->status = status;
    request->reply.size = 0;
    put_string(&request->reply, "{\"error\":");
    put_json_string(&request->reply, text_of(message));
    put_string(&request->reply, "}\n");
    free(message);
}

static bool parse_body(exchange *request, const char *example) {
    json_error_t fault;
    request->parsed = json_loadb(request->body.size ? request->body.data : "", request->body.size,
                                 JSON_ALLOW_NUL | JSON_DECODE_ANY, &fault);
    if (!request->parsed)
        refuse(request, MHD_HTTP_BAD_REQUEST,
               "the body is not JSON in UTF-8 (line %d, column %d); send %s", fault.line,
               fault.column, example);
    return request->parsed != NULL;
}

static void take_texts(exchange *request, const json_t *list) {
    request->count = json_array_size(list);
    if (request->count > MOST_TEXTS) {
        refuse(request, MHD_HTTP_CONTENT_TOO_LARGE,
               "%zu texts are too many; send at most %d at once", request->count, MOST_TEXTS);
        return;
    }
    request->texts = allocate(request->count, sizeof *request->texts);
    for (size_t i = 0; i < request->count && !request->status; i++) {
        const json_t *text = json_array_get(list, i);
        request->texts[i] = (tg_text){json_string_value(text), json_string_length(text)};
        if (!json_is_string(text))
            refuse(request, MHD_HTTP_BAD_REQUEST, "texts[%zu] is not a string", i);
    }
}

/* Some languages write every number with a point. */
static bool is_count(double number) {
    return number >= 1 && number == floor(number);
}

void read_predict_request(exchange *request) {
    static const char example[] = "{\"texts\": [\"...\"]}, with \"top_k\": K if you wish";
    if (!parse_body(request, example))
        return;
    const json_t *texts = json_object_get(request->parsed, "texts");
    const json_t *top_k = json_object_get(request->parsed, "top_k");
    if (!json_is_array(texts) || json_object_size(request->parsed) != 1U + (top_k != NULL)) {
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
    if (!parse_body(request, example))
        return;
    request->count = 1;
    tg_text *text = request->texts = allocate(1, sizeof *text);
    if (json_is_null(json_object_get(request->parsed, "class")))
        json_object_del(request->parsed, "class");
    if (json_unpack(request->parsed, "{s:s%, s?s !}", "text", &text->data, &text->size, "class",
                    &request->class_name) != 0)
        refuse(request, MHD_HTTP_BAD_REQUEST, "the body must be %s", example);
}

void exchange_free(exchange *request) {
    free(request->body.data);
    json_decref(request->parsed);
    free(request->texts);
    free(request->reply.data);
    free(request);
}
