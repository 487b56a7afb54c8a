#include "method/neural/predictor.h"

#include "method/neural/network.h"
#include "method/workspaces.h"
#include "model/stored_weights.h"

/* A thread takes about this many tokens at a time. Float products repack their weights at each
 * call, so they want more. */
enum { INTEGER_SHARE = 192, FLOAT_SHARE = 1024 };
/* With fewer shares than this for each thread, the threads split every product instead. */
enum { FEWEST_SHARES = 8 };

struct tg_predictor {
    tg_network network;
    tg_device *device; /* holds the weights */
    tg_workspaces workspaces;
};

void tg_predictor_close(void *state) {
    tg_predictor *p = state;
    tg_workspaces_free(&p->workspaces);
    tg_network_free(&p->network);
    tg_device_close(p->device);
    free(p);
}

tg_status tg_predictor_open(const tg_archive *archive, const tg_archive *weights,
                            const tg_opening *opening, tg_predictor **out, tg_error *error) {
    tg_status status;
    tg_error cause;
    tg_predictor *p;
    TG_CHECK(TG_NEW(p, 1, error));
    tg_workspaces_init(&p->workspaces);
    const char *source = tg_archive_source(archive);
    TG_TRY(tg_blueprint_open(archive, source, opening->classes, opening->multi_label,
                             &p->network.blueprint, error));
    tg_options *options = &p->network.blueprint.options;
    TG_TRY(tg_options_set(options, "device", opening->device, error));
    TG_TRY(tg_open_device(options, 1, &p->device, error));
    p->workspaces.ceiling = tg_precision_ceiling(options);
    p->workspaces.cuda = tg_wants_cuda(options);
    p->network.parameters = (tg_parameters){p->device, false, tg_stored_weights, weights};
    status = tg_network_declare(&p->network, &cause);
    if (status != TG_OK)
        tg_describe_error(error, status, "%s: %s", source, cause.message);
done:
    if (status == TG_OK)
        *out = p;
    else
        tg_predictor_close(p);
    return status;
}

/* One call's texts, and where their results go: to `vectors`, or else to `scores`. */
typedef struct {
    tg_predictor *predictor;
    const tg_text *texts;
    size_t count;
    tg_scores scores;
    float *vectors;
} request;

static tg_status answer(const request *r, size_t first, size_t count, int threads,
                        tg_error *error) {
    const tg_network *network = &r->predictor->network;
    tg_status status;
    tg_tape *tape;
    TG_CHECK(tg_borrow_tape(&r->predictor->workspaces, threads, &tape, error));
    if (r->vectors) {
        status = tg_network_embed(tape, network, r->texts + first, count,
                                  r->vectors + first * tg_network_width(network), error);
    } else {
        tg_scores part = tg_scores_from(r->scores, first, network->blueprint.classes);
        status = tg_network_score(tape, network, r->texts + first, count, part, error);
    }
    tg_return_tape(&r->predictor->workspaces, tape);
    return status;
}

static size_t share_end(const request *r, size_t first) {
    size_t share =
        tg_encoder_in_bytes(&r->predictor->network.encoder) ? INTEGER_SHARE : FLOAT_SHARE;
    for (size_t tokens = 0; first < r->count && tokens < share; first++)
        tokens += (size_t)tg_guess_tokens(r->texts + first, 1, share);
    return first;
}

/* Each thread runs whole texts of its own, so none waits for another. */
static tg_status answer_in_shares(const request *r, int threads, tg_error *error) {
    tg_error failure = {TG_OK};
    size_t next = 0;
#pragma omp parallel num_threads(threads)
    for (tg_error own = {TG_OK};;) {
        size_t first, end;
#pragma omp critical(tg_shares)
        {
            if (own.status != TG_OK)
                failure = own;
            first = next;
            end = next = failure.status == TG_OK ? share_end(r, first) : first;
        }
        if (first == end)
            break;
        own.status = answer(r, first, end - first, 1, &own);
    }
    if (failure.status != TG_OK && error)
        *error = failure;
    return failure.status;
}

static tg_status answer_all(const request *r, int threads, tg_error *error) {
    size_t shares = 0, enough = FEWEST_SHARES * (size_t)threads;
    /* A GPU gains from large batches instead. */
    bool shared = tg_has_encoder(&r->predictor->network) && !r->predictor->workspaces.cuda;
    for (size_t at = 0; shared && at < r->count && shares < enough; at = share_end(r, at))
        shares++;
    if (shares == enough)
        return answer_in_shares(r, threads, error);
    return answer(r, 0, r->count, threads, error);
}

tg_status tg_predictor_score(void *state, const tg_text *texts, size_t count, int threads,
                             tg_scores scores, tg_error *error) {
    return answer_all(&(request){state, texts, count, .scores = scores}, threads, error);
}

static tg_status embed(void *state, const tg_text *texts, size_t count, int threads, float *vectors,
                       tg_error *error) {
    return answer_all(&(request){state, texts, count, .vectors = vectors}, threads, error);
}

static tg_status embed_words(void *state, size_t first, size_t count, float *vectors,
                             tg_error *error) {
    tg_predictor *p = state;
    tg_tape *tape;
    TG_CHECK(tg_borrow_tape(&p->workspaces, 1, &tape, error));
    tg_status status = tg_network_embed_words(tape, &p->network, first, count, vectors, error);
    tg_return_tape(&p->workspaces, tape);
    return status;
}

tg_embedder tg_predictor_embedder(void *state) {
    const tg_network *network = &((tg_predictor *)state)->network;
    return (tg_embedder){.state = state,
                         .width = tg_network_width(network),
                         .embed = embed,
                         .words = tg_has_graph(network) ? &network->blueprint.vocabulary : NULL,
                         .word_width = network->graph.config.width,
                         .embed_words = embed_words};
}

bool tg_predictor_has_encoder(void *state) {
    return tg_has_encoder(&((tg_predictor *)state)->network);
}
