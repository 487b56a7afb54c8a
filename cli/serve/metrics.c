#include "metrics.h"

#include "../records.h"

/* The upper ends of the buckets, in seconds. The last bucket has none. */
static const double BOUNDS[DURATION_BUCKETS - 1] = {0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03,
                                                    0.1,    0.3,    1,     3,     10};

void count_batch(metrics *counts, const tg_prediction *predictions, size_t count) {
    counts->batches++;
    counts->texts += count;
    counts->truncated += count_truncated(predictions, count);
    for (size_t i = 0; i < count; i++) {
        if (predictions[i].abstention == TG_ANSWERED)
            counts->labels[predictions[i].label]++;
        else
            counts->abstentions[predictions[i].abstention]++;
    }
}

void count_duration(metrics *counts, double seconds) {
    size_t bucket = 0;
    while (bucket + 1 < DURATION_BUCKETS && seconds > BOUNDS[bucket])
        bucket++;
    counts->durations[bucket]++;
    counts->microseconds += (size_t)(seconds * 1e6 + 0.5);
}

static void put_heading(buffer *out, const char *name, const char *type, const char *help) {
    put_format(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void put_single(buffer *out, const char *name, const char *type, const char *help,
                       size_t value) {
    put_heading(out, name, type, help);
    put_format(out, "%s %zu\n", name, value);
}

/* The format escapes only backslashes, quotes and line feeds. */
static void put_tagged(buffer *out, const char *name, const char *key, const char *tag,
                       size_t value) {
    put_format(out, "%s{%s=\"", name, key);
    for (; *tag; tag++) {
        put_bytes(out, "\\", strchr("\\\"\n", *tag) != NULL);
        put_char(out, *tag == '\n' ? 'n' : *tag);
    }
    put_format(out, "\"} %zu\n", value);
}

static void put_responses(buffer *out, const metrics *counts) {
    const char *name = "textgraft_responses_total";
    put_heading(out, name, "counter", "Responses, by HTTP status.");
    for (unsigned code = 0; code < STATUS_CODES; code++)
        if (counts->responses[code])
            put_format(out, "%s{code=\"%u\"} %zu\n", name, code, (size_t)counts->responses[code]);
}

static void put_answers(buffer *out, const metrics *counts, const tg_model *model) {
    const char *name = "textgraft_answers_total";
    put_heading(out, name, "counter", "Texts answered, by their likeliest label.");
    for (size_t c = 0; c < tg_model_class_count(model); c++)
        put_tagged(out, name, "label", tg_model_class_name(model, c), counts->labels[c]);
    name = "textgraft_abstentions_total";
    put_heading(out, name, "counter", "Texts on which the model abstained, by reason.");
    for (tg_abstention reason = TG_ABSTAIN_EMPTY; reason <= TG_ABSTAIN_UNSURE; reason++)
        put_tagged(out, name, "reason", tg_abstention_name(reason), counts->abstentions[reason]);
}

static void put_durations(buffer *out, const metrics *counts) {
    const char *name = "textgraft_predict_duration_seconds";
    put_heading(out, name, "histogram",
                "Time from the headers of a /predict request to its reply.");
    size_t total = 0;
    for (size_t bucket = 0; bucket < DURATION_BUCKETS; bucket++) {
        total += counts->durations[bucket];
        if (bucket + 1 < DURATION_BUCKETS)
            put_format(out, "%s_bucket{le=\"%g\"} %zu\n", name, BOUNDS[bucket], total);
    }
    put_format(out, "%s_bucket{le=\"+Inf\"} %zu\n", name, total);
    put_format(out, "%s_sum %.6f\n", name, 1e-6 * (double)counts->microseconds);
    put_format(out, "%s_count %zu\n", name, total);
}

void put_metrics(buffer *out, const metrics *counts, const tg_model *model) {
    put_responses(out, counts);
    put_single(out, "textgraft_requests_in_progress", "gauge",
               "Requests being read, answered or sent.", counts->in_progress);
    put_single(out, "textgraft_texts_total", "counter", "Texts classified.", counts->texts);
    put_single(out, "textgraft_truncated_total", "counter",
               "Texts of which an encoder read only the start.", counts->truncated);
    put_single(out, "textgraft_batches_total", "counter",
               "Calls of the model, each for one or more /predict requests.", counts->batches);
    put_answers(out, counts, model);
    put_durations(out, counts);
}
