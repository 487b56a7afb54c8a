/* The replies that come from the model. */
#include <stdlib.h>

#include "../escape.h"
#include "server.h"

static void refuse_for(exchange *request, const tg_error *error) {
    if (error->status == TG_ERROR_MEMORY) {
        refuse_for_memory(request);
        return;
    }
    unsigned status = error->status == TG_ERROR_ARGUMENT ? MHD_HTTP_BAD_REQUEST
                      : error->status == TG_ERROR_FORMAT ? MHD_HTTP_CONTENT_TOO_LARGE
                                                         : MHD_HTTP_INTERNAL_SERVER_ERROR;
    refuse(request, status, "%s", error->message);
}

/* The records are those of `predict --format jsonl`, with commas in place of the line ends. */
static void put_predictions(const server *state, exchange *request,
                            const tg_prediction *predictions, const float *probabilities) {
    record_format format = state->format;
    format.top_k = request->top_k < format.classes ? request->top_k : format.classes;
    buffer *out = &request->reply;
    buffer_grow(out, 256);
    put_string(out, "{\"predictions\":[");
    put_records(out, &format, &(tg_batch){request->count}, predictions, probabilities);
    request->status = MHD_HTTP_OK;
    if (out->failed)
        return;
    out->size -= request->count > 0;
    for (char *end = out->data; (end = memchr(end, '\n', (size_t)(out->data + out->size - end)));)
        *end = ',';
    put_string(out, "]}\n");
}

void answer_predictions(void *context, exchange *batch) {
    server *state = context;
    size_t count = 0, classes = state->format.classes;
    for (const exchange *request = batch; request; request = request->next)
        count += request->count;
    size_t room = count ? count : 1, first = 0;
    tg_text *texts = calloc(room, sizeof *texts);
    tg_prediction *predictions = calloc(room, sizeof *predictions);
    float *probabilities = calloc(room * classes, sizeof *probabilities);
    tg_error error = {TG_ERROR_MEMORY};
    tg_status status = error.status;
    if (texts && predictions && probabilities) {
        for (exchange *request = batch; request; first += request->count, request = request->next)
            memcpy(texts + first, request->texts, request->count * sizeof *texts);
        status = tg_predict(state->model, texts, count, state->threads, predictions, probabilities,
                            &error);
    }
    if (status == TG_OK)
        count_batch(&state->counts, predictions, count);
    first = 0;
    for (exchange *request = batch; request; first += request->count, request = request->next) {
        if (status == TG_OK)
            put_predictions(state, request, predictions + first, probabilities + first * classes);
        else
            refuse_for(request, &error);
    }
    free(texts);
    free(predictions);
    free(probabilities);
}

void answer_explanations(void *context, exchange *batch) {
    const server *state = context;
    for (exchange *request = batch; request; request = request->next) {
        tg_error error;
        char *report;
        if (tg_explain(state->model, *request->texts, request->class_name, 0, state->threads,
                       &report, &error) != TG_OK) {
            refuse_for(request, &error);
            continue;
        }
        put_format(&request->reply, "%s\n", report);
        request->status = MHD_HTTP_OK;
        tg_string_free(report);
    }
}

void answer_health(const server *state, exchange *request) {
    bool draining = state->draining;
    buffer *out = &request->reply;
    put_format(out, "{\"status\":\"%s\",\"method\":", draining ? "draining" : "ok");
    put_json_string(out, text_of(state->method));
    put_format(out, ",\"classes\":%zu,\"multi_label\":%s}\n", state->format.classes,
               state->format.multi_label ? "true" : "false");
    request->status = draining ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK;
}
