#include "method/best/ensemble.h"

#include <math.h>
#include <stdio.h>

#include "method/best/fusion.h"

enum { NAME_BYTES = 32 };

typedef struct {
    tg_archive *archive; /* a view of the model's */
    const tg_family *family;
    void *state;
} part;

typedef struct {
    size_t count, classes;
    const float *weights;
    part parts[TG_MOST_PARTS];
} ensemble;

static const char *prefix_of(size_t index, char prefix[NAME_BYTES]) {
    snprintf(prefix, NAME_BYTES, "part%zu.", index);
    return prefix;
}

tg_status tg_ensemble_add(tg_archive *archive, size_t index, const char *method,
                          const tg_archive *inner, tg_error *error) {
    char name[NAME_BYTES];
    TG_CHECK(tg_archive_nest(archive, prefix_of(index, name), inner, error));
    snprintf(name, sizeof name, "part%zu.method", index);
    return tg_archive_set_text(archive, name, method, error);
}

tg_status tg_ensemble_weigh(tg_archive *archive, const float *weights, size_t count,
                            tg_error *error) {
    return tg_archive_put(archive, "part_weights", TG_F32, 1, count, weights, error);
}

static void close_ensemble(void *state) {
    ensemble *e = state;
    for (part *p = e->parts; p < e->parts + TG_MOST_PARTS; p++) {
        if (p->state)
            p->family->close(p->state);
        tg_archive_free(p->archive);
    }
    free(e);
}

static tg_status refuse(const tg_archive *archive, tg_error *error) {
    return tg_fail(error, TG_ERROR_FORMAT,
                   "%s: the model's list of parts is damaged; train it again",
                   tg_archive_source(archive));
}

static tg_status open_part(const tg_archive *archive, size_t index, const tg_opening *opening,
                           part *out, tg_error *error) {
    char prefix[NAME_BYTES];
    TG_CHECK(tg_archive_view(archive, prefix_of(index, prefix), &out->archive, error));
    const char *name = tg_archive_text(out->archive, "method");
    const tg_method *method = name ? tg_find_method(name) : NULL;
    if (!method || method == tg_best_methods)
        return refuse(archive, error);
    out->family = method->family;
    return out->family->open(out->archive, opening, &out->state, error);
}

static tg_status open_ensemble(const tg_archive *archive, const tg_opening *opening, void **state,
                               tg_error *error) {
    const tg_array *weights;
    TG_CHECK(tg_archive_require(archive, "part_weights", TG_F32, 1, TG_ANY_SIZE, &weights, error));
    if (!weights->count || weights->count > TG_MOST_PARTS)
        return refuse(archive, error);
    ensemble *e;
    TG_CHECK(TG_NEW(e, 1, error));
    *e = (ensemble){weights->count, opening->classes, weights->data};
    tg_status status = TG_OK;
    for (size_t i = 0; i < e->count && status == TG_OK; i++)
        status = isfinite(e->weights[i]) ? open_part(archive, i, opening, &e->parts[i], error)
                                         : refuse(archive, error);
    if (status == TG_OK)
        *state = e;
    else
        close_ensemble(e);
    return status;
}

/* The last part says how much of each text is known. */
static tg_status score(void *state, const tg_text *texts, size_t count, int threads,
                       tg_scores scores, tg_error *error) {
    const ensemble *e = state;
    size_t cells = count * e->classes;
    tg_status status = TG_OK;
    tg_scores own = {NULL, scores.known};
    TG_TRY(TG_NEW(own.logits, cells, error));
    TG_TRY(TG_NEW(own.cut, count, error));
    memset(scores.logits, 0, cells * sizeof *scores.logits);
    for (size_t i = 0; i < e->count; i++) {
        TG_TRY(e->parts[i].family->score(e->parts[i].state, texts, count, threads, own, error));
        for (size_t cell = 0; cell < cells; cell++)
            scores.logits[cell] += e->weights[i] * own.logits[cell];
        for (size_t text = 0; scores.cut && text < count; text++)
            scores.cut[text] |= own.cut[text];
    }
done:
    free(own.logits);
    free(own.cut);
    return status;
}

static const part *last_part(const ensemble *e) {
    return &e->parts[e->count - 1];
}

static tg_embedder embedder(void *state) {
    const part *p = last_part(state);
    return p->family->embedder(p->state);
}

static bool has_encoder(void *state) {
    const part *p = last_part(state);
    return p->family->has_encoder && p->family->has_encoder(p->state);
}

static const tg_family best = {.fit = tg_best_fit,
                               .open = open_ensemble,
                               .score = score,
                               .close = close_ensemble,
                               .embedder = embedder,
                               .has_encoder = has_encoder,
                               .any_device = true,
                               .resumes = true};

/* More validation texts would cost the encoders training texts and time, and tell little. */
const tg_method tg_best_methods[] = {
    {"best", &best, "time=1h encoder=auto patience=0", .most_held_out = 2000}, {0}};
