#include "api/description.h"
#include "api/details.h"
#include "api/model.h"
#include "api/scan.h"
#include "base/monitor.h"
#include "data/dataset.h"

enum { LISTED_CONFUSIONS = 20 };

typedef struct {
    const tg_model *model;
    const tg_dataset *data;
    tg_mapped_labels truth;
    tg_tally tally;
    tg_breakdown *breakdown; /* NULL unless details are wanted */
} evaluation;

static tg_status tally_batch(void *context, const tg_scanned *batch, tg_error *error) {
    evaluation *e = context;
    return tg_tally_add(&e->tally, tg_lists_slice(&e->truth.labels, batch->first, batch->count),
                        batch->predictions, batch->probabilities, tg_model_class_count(e->model),
                        error);
}

static json_t *describe_classes(const tg_tally *tally, const char *const *names, size_t trained) {
    json_t *classes = json_object();
    for (size_t c = 0; c < tally->classes; c++) {
        tg_counts counts = tally->per_class[c];
        if (!counts.support && !counts.predicted)
            continue;
        /* clang-format off */
        json_t *scores = json_pack("{s:f, s:f, s:f, s:I, s:I, s:b}",
            "precision", tg_precision(counts),
            "recall", tg_recall(counts),
            "f1", tg_f1(counts),
            "support", (json_int_t)counts.support,
            "predicted", (json_int_t)counts.predicted,
            "unseen", c >= trained);
        /* clang-format on */
        if (json_object_set_new(classes, names[c], scores)) {
            json_decref(classes);
            return NULL;
        }
    }
    return classes;
}

static json_t *describe_confusions(const tg_tally *tally, const char *const *names) {
    json_t *list = json_array();
    for (size_t i = 0; i < TG_MIN(tally->confusion_count, LISTED_CONFUSIONS); i++) {
        tg_confusion confusion = tally->confusions[i];
        tg_json_append(&list,
                       json_pack("{s:s, s:s, s:I}", "label", names[confusion.truth], "predicted",
                                 names[confusion.predicted], "count", (json_int_t)confusion.count));
    }
    return list;
}

static json_t *describe_evaluation(const evaluation *e) {
    const char *const *names = e->truth.class_names;
    json_t *report = tg_describe_scores(&e->tally);
    /* clang-format off */
    json_t *more = json_pack("{s:I, s:b, s:o, s:o}",
        "unlabeled", (json_int_t)e->tally.unlabeled,
        "multi_label", tg_model_is_multi_label(e->model),
        "classes", describe_classes(&e->tally, names, tg_model_class_count(e->model)),
        "confusions", describe_confusions(&e->tally, names));
    /* clang-format on */
    if (json_object_update_new(report, more) ||
        (e->breakdown &&
         json_object_set_new(report, "details",
                             tg_describe_details(e->breakdown, e->data, &e->truth)))) {
        json_decref(report);
        return NULL;
    }
    return report;
}

/* A score of 0 more likely means the wrong column, or numbers for names, than a bad model. */
static void note_foreign_labels(const tg_model *model, const tg_dataset *data,
                                const tg_mapped_labels *truth, const tg_monitor *monitor) {
    size_t unseen = truth->classes - tg_model_class_count(model);
    if (unseen == data->classes)
        tg_note(monitor,
                "warning: %s has labels such as '%s', and none of the model's, such as '%s'; if "
                "they are in another column, name it with --label",
                data->layout.name, data->class_names[0], model->class_names[0]);
}

static tg_status evaluate(evaluation *e, int threads, const tg_monitor *monitor, char **report,
                          tg_error *error) {
    const tg_model *model = e->model;
    const tg_dataset *data = e->data;
    if (!data->labeled_count)
        return tg_fail(error, TG_ERROR_FORMAT, "%s: no text has a label to be compared with",
                       data->layout.name);
    tg_status status;
    TG_TRY(tg_dataset_map_labels(data, model->class_names, tg_model_class_count(model),
                                 tg_model_keeps_case(model), &e->truth, error));
    note_foreign_labels(model, data, &e->truth, monitor);
    TG_TRY(tg_tally_init(&e->tally, e->truth.classes, error));
    e->tally.observe = e->breakdown ? tg_breakdown_add : NULL;
    e->tally.observer = e->breakdown;
    TG_TRY(tg_scan(&(tg_scanner){model, threads, monitor, "evaluating", tally_batch, e},
                   data->texts, data->count, error));
    tg_tally_rank_confusions(&e->tally);
    if (e->breakdown)
        tg_breakdown_sort(e->breakdown);
    TG_TRY(tg_json_to_text(describe_evaluation(e), report, error));
done:
    tg_tally_free(&e->tally);
    tg_mapped_labels_free(&e->truth);
    return status;
}

tg_status tg_evaluate(const tg_model *model, const tg_dataset *data, int threads,
                      const tg_monitor *monitor, char **report, tg_error *error) {
    return evaluate(&(evaluation){model, data}, threads, monitor, report, error);
}

tg_status tg_evaluate_in_detail(const tg_model *model, const tg_dataset *data, int threads,
                                const tg_monitor *monitor, char **report, tg_error *error) {
    tg_breakdown breakdown = {0};
    tg_status status = evaluate(&(evaluation){model, data, .breakdown = &breakdown}, threads,
                                monitor, report, error);
    tg_breakdown_free(&breakdown);
    return status;
}
