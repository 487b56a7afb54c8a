/* Explanations: which labels to explain, how many trials to afford, and the result as JSON. */
#include <math.h>

#include "api/description.h"
#include "api/model.h"
#include "base/span.h"
#include "review/occlusion.h"

enum {
    LONGEST_TEXT = 1 << 20,
    /* The bytes that one explanation may classify, unless that gives too few trials. */
    ENCODER_BUDGET = 128 << 10,
    TABLE_BUDGET = 16 << 20,
    FEWEST_TRIALS = 32
};

typedef struct {
    tg_occlusion job;
    tg_wording wording;
    tg_prediction prediction;
    float *probabilities; /* [classes] */
    int32_t *ranking;     /* [classes]: the labels predicted */
    int32_t asked;        /* the label to explain in their place */
    float *weights;       /* [labels explained, words] */
} explanation;

static size_t affordable_trials(const tg_model *model, tg_text text) {
    size_t budget = tg_model_has_encoder(model) ? ENCODER_BUDGET : TABLE_BUDGET;
    return TG_MAX(budget / (text.size + 1), FEWEST_TRIALS);
}

static tg_status find_class(const tg_model *model, const char *name, int32_t *found,
                            tg_error *error) {
    for (*found = 0; (size_t)*found < tg_model_class_count(model); ++*found)
        if (tg_is(model->class_names[*found], name))
            return TG_OK;
    return tg_fail(error, TG_ERROR_ARGUMENT,
                   "the model has no label '%.*s'; 'textgraft inspect MODEL' lists its labels",
                   TG_EXCERPT(tg_span(name)));
}

/* ---- As JSON ---- */

static json_t *rounded(double value) {
    return json_real(round(value * 1e6) / 1e6 + 0.0); /* adding 0 turns -0 into 0 */
}

typedef struct {
    float weight;
    size_t word;
    json_t *entry;
} ranked_word;

static int weightiest_first(const void *left, const void *right) {
    const ranked_word *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight < b->weight ? 1 : -1;
    return a->word < b->word ? -1 : 1;
}

/* Gives each word an entry, spelt as at its first occurrence. False if memory ran out. */
static bool enter_words(const tg_wording *wording, const float *weights, ranked_word *words) {
    for (size_t i = 0; i < wording->count; i++) {
        tg_occurrence at = wording->occurrences[i];
        ranked_word *word = &words[at.word];
        if (!word->entry)
            *word = (ranked_word){weights[at.word], at.word,
                                  json_pack("{s:s%, s:o, s:[]}", "word",
                                            wording->text.data + at.start, at.end - at.start,
                                            "weight", rounded(weights[at.word]), "spans")};
        if (json_array_append_new(json_object_get(word->entry, "spans"),
                                  json_pack("[I, I]", (json_int_t)at.start, (json_int_t)at.end)))
            return false;
    }
    return true;
}

static json_t *describe_words(const tg_wording *wording, const float *weights) {
    ranked_word *words = tg_allocate(wording->words, sizeof *words);
    if (!words)
        return NULL;
    json_t *list = enter_words(wording, weights, words) ? json_array() : NULL;
    qsort(words, wording->words, sizeof *words, weightiest_first);
    for (size_t i = 0; i < wording->words; i++)
        tg_json_append(&list, words[i].entry);
    free(words);
    return list;
}

static json_t *describe_explanation(const explanation *e) {
    const tg_model *model = e->job.model;
    json_t *labels = json_array(), *explained = json_array();
    for (int32_t rank = 0; rank < e->prediction.label_count; rank++)
        tg_json_append(&labels, json_string(model->class_names[e->ranking[rank]]));
    for (size_t l = 0; l < e->job.label_count; l++) {
        int32_t label = e->job.labels[l];
        tg_json_append(&explained,
                       json_pack("{s:s, s:o, s:o}", "label", model->class_names[label],
                                 "confidence", rounded(e->probabilities[label]), "words",
                                 describe_words(&e->wording, e->weights + l * e->wording.words)));
    }
    bool several = tg_model_is_multi_label(model);
    /* clang-format off */
    json_t *report = json_pack("{s:O, s:o, s:b, s:s*, s:o*, s:b, s:o}",
        several ? "labels" : "label", several ? labels : json_array_get(labels, 0),
        "confidence", rounded(e->prediction.confidence),
        "abstain", e->prediction.abstention != TG_ANSWERED,
        "reason", tg_abstention_name(e->prediction.abstention),
        "truncated", e->prediction.truncated ? json_true() : NULL,
        "approximate", e->wording.words > e->job.trials,
        "explanations", explained);
    /* clang-format on */
    json_decref(labels);
    /* Jansson also leaves an optional member out if memory runs short. */
    if (e->prediction.abstention == TG_ANSWERED || json_object_get(report, "reason"))
        return report;
    json_decref(report);
    return NULL;
}

/* ---- The work ---- */

static tg_status explain(explanation *e, tg_text text, const char *label, tg_error *error) {
    tg_occlusion *job = &e->job;
    size_t classes = tg_model_class_count(job->model);
    if (label)
        TG_CHECK(find_class(job->model, label, &e->asked, error));
    TG_CHECK(TG_NEW(e->probabilities, classes, error));
    TG_CHECK(TG_NEW(e->ranking, classes, error));
    TG_CHECK(
        tg_predict(job->model, &text, 1, job->threads, &e->prediction, e->probabilities, error));
    tg_top_classes(e->probabilities, classes, (size_t)e->prediction.label_count, e->ranking);

    TG_CHECK(tg_wording_read(text, &e->wording, error));
    job->wording = &e->wording;
    job->probabilities = e->probabilities;
    job->labels = label ? &e->asked : e->ranking;
    job->label_count = label ? 1 : (size_t)e->prediction.label_count;
    TG_CHECK(TG_NEW(e->weights, job->label_count * e->wording.words, error));
    return tg_weigh_words(job, e->weights, error);
}

tg_status tg_explain(const tg_model *model, tg_text text, const char *label, size_t trials,
                     int threads, char **report, tg_error *error) {
    if (text.size > LONGEST_TEXT)
        return tg_fail(error, TG_ERROR_FORMAT,
                       "a text of %zu bytes is too long to explain; give a part of at most %d",
                       text.size, LONGEST_TEXT);
    if (trials == 1)
        return tg_fail(error, TG_ERROR_ARGUMENT, "an explanation needs at least 2 trials");
    explanation e = {.job = {.model = model,
                             .trials = trials ? trials : affordable_trials(model, text),
                             .threads = threads}};
    tg_status status = explain(&e, text, label, error);
    if (status == TG_OK)
        status = tg_json_to_text(describe_explanation(&e), report, error);
    free(e.wording.occurrences);
    free(e.probabilities);
    free(e.ranking);
    free(e.weights);
    return status;
}
