#include "api/description.h"
#include "api/model.h"
#include "base/monitor.h"
#include "data/dataset.h"

enum { BATCH_TEXTS = 1024, LISTED_CONFUSIONS = 20 };

static tg_status tally_dataset(const tg_model *model, const tg_dataset *data, const tg_lists *truth,
                               int threads, const tg_monitor *monitor, tg_tally *tally,
                               tg_error *error) {
    size_t classes = tg_model_class_count(model);
    tg_prediction *predictions = NULL;
    float *probabilities = NULL;
    tg_status status;
    TG_TRY(TG_NEW(predictions, BATCH_TEXTS, error));
    TG_TRY(TG_NEW(probabilities, BATCH_TEXTS * classes, error));
    for (size_t first = 0; first < data->count; first += BATCH_TEXTS) {
        size_t count = TG_MIN(BATCH_TEXTS, data->count - first);
        TG_TRY(tg_progress(monitor, "evaluating", first, data->count, error));
        TG_TRY(tg_predict(model, data->texts + first, count, threads, predictions, probabilities,
                          error));
        TG_TRY(tg_tally_add(tally, tg_lists_slice(truth, first, count), predictions, probabilities,
                            classes, error));
    }
    tg_tally_rank_confusions(tally);
done:
    free(predictions);
    free(probabilities);
    return status;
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

static json_t *describe_evaluation(const tg_model *model, const tg_dataset *data,
                                   const tg_tally *tally, const char *const *names) {
    json_t *report = tg_describe_scores(tally);
    /* clang-format off */
    json_t *details = json_pack("{s:I, s:b, s:o, s:o}",
        "unlabeled", (json_int_t)(data->count - tally->documents),
        "multi_label", tg_model_is_multi_label(model),
        "classes", describe_classes(tally, names, tg_model_class_count(model)),
        "confusions", describe_confusions(tally, names));
    /* clang-format on */
    if (json_object_update_new(report, details)) {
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

tg_status tg_evaluate(const tg_model *model, const tg_dataset *data, int threads,
                      const tg_monitor *monitor, char **report, tg_error *error) {
    if (!data->labeled_count)
        return tg_fail(error, TG_ERROR_FORMAT, "%s: no text has a label to be compared with",
                       data->layout.name);
    tg_mapped_labels truth = {0};
    tg_tally tally = {0};
    tg_status status;
    TG_TRY(tg_dataset_map_labels(data, model->class_names, tg_model_class_count(model),
                                 tg_model_keeps_case(model), &truth, error));
    note_foreign_labels(model, data, &truth, monitor);
    TG_TRY(tg_tally_init(&tally, truth.classes, error));
    TG_TRY(tally_dataset(model, data, &truth.labels, threads, monitor, &tally, error));
    TG_TRY(tg_json_to_text(describe_evaluation(model, data, &tally, truth.class_names), report,
                           error));
done:
    tg_tally_free(&tally);
    tg_mapped_labels_free(&truth);
    return status;
}
