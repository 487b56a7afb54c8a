/* What a client sends the server: a body for each route, and the headers Host and Origin. */
#include "../../cli/serve/origin.h"
#include "../../cli/serve/server.h"
#include "support/fuzz.h"

mutator *const mutate = mutate_json;

/* Every reply is JSON. */
static void answer(server *state, tg_text body, void (*read_body)(exchange *),
                   void (*write_reply)(void *, exchange *)) {
    exchange *request = allocate(1, sizeof *request);
    put_bytes(&request->body, body.data, body.size);
    read_body(request);
    if (!request->status)
        write_reply(state, request);
    json_t *reply = json_loadb(request->reply.data, request->reply.size, JSON_ALLOW_NUL, NULL);
    require(json_is_object(reply) && request->status >= MHD_HTTP_OK &&
            request->status < MHD_HTTP_INTERNAL_SERVER_ERROR);
    json_decref(reply);
    exchange_free(request);
}

void fuzz(tg_text input) {
    static server state = {.threads = 1};
    static tg_model *model;
    if (!model) {
        state.model = saved_model(SAVED_MODELS "fast_multi_label.tg", &model);
        state.format = record_format_new(model, &(invocation){0}, 0);
        state.counts.labels = allocate(state.format.classes, sizeof *state.counts.labels);
    }
    answer(&state, input, read_predict_request, answer_predictions);
    answer(&state, input, read_explain_request, answer_explanations);

    char *header = strndup(input.data, input.size);
    is_trusted_host(header, "a.example, b.example");
    is_trusted_origin(header, "localhost:8080", "a.example");
    free(header);
}
