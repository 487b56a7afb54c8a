/* Distillation: a teacher labels texts, and a student learns from those and the true labels. The
 * student is chosen and calibrated on truly labelled texts alone. */
#include "api/description.h"
#include "api/model.h"
#include "api/scan.h"
#include "base/monitor.h"
#include "data/classes.h"
#include "review/subset.h"
#include "review/trainings.h"

typedef struct {
    const tg_model *teacher;
    tg_options options;
    const tg_monitor *monitor;
    tg_mapped_labels truth;  /* of the data, as the teacher's classes */
    tg_subset lessons;       /* the true labels that are not held out, then the teacher's */
    tg_subset held_out;      /* empty if the caller gave validation texts */
    const tg_dataset *valid; /* those, or these */
    tg_subset unlabeled;
    int32_t *ranking; /* [classes]: scratch */
} distillery;

/* ---- True labels ---- */

static tg_status map_labels(distillery *d, const tg_dataset *data, tg_error *error) {
    const tg_model *teacher = d->teacher;
    size_t classes = tg_model_class_count(teacher);
    if (data->multi_label && !tg_model_is_multi_label(teacher))
        return tg_fail(error, TG_ERROR_ARGUMENT, "%s is multi-label but the teacher is not",
                       data->layout.name);
    TG_CHECK(tg_dataset_map_labels(data, teacher->class_names, classes,
                                   tg_model_keeps_case(teacher), &d->truth, error));
    if (d->truth.classes > classes)
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s: the teacher has no label '%s'; train the teacher on this file",
                       data->layout.name, d->truth.class_names[classes]);
    tg_dataset like = *data;
    like.multi_label = tg_model_is_multi_label(teacher);
    like.classes = classes;
    like.class_names = teacher->class_names;
    TG_CHECK(tg_subset_init(&d->lessons, &like, error));
    TG_CHECK(tg_subset_init(&d->held_out, &like, error));
    return tg_subset_init(&d->unlabeled, &like, error);
}

/* What the teacher has learnt of a text reaches the student, and would flatter its calibration.
 * The teacher's own seed and share hold out the texts that the teacher held out. */
static tg_status split_labeled(distillery *d, const tg_dataset *data, tg_error *error) {
    tg_options as_teacher = d->options;
    TG_CHECK(tg_model_lend_setting(d->teacher, "seed", &as_teacher, error));
    TG_CHECK(tg_model_lend_setting(d->teacher, "valid_share", &as_teacher, error));
    tg_split split = {0};
    tg_status status;
    TG_TRY(tg_dataset_split(data, d->valid ? 0 : as_teacher.valid_share, (uint64_t)as_teacher.seed,
                            &split, error));
    for (size_t i = 0; i < data->labeled_count; i++) {
        size_t at = split.order[i];
        TG_TRY(tg_subset_add(i < split.train_count ? &d->lessons : &d->held_out, data->texts[at],
                             tg_list(&d->truth.labels, at), tg_list_size(&d->truth.labels, at),
                             error));
    }
    d->valid = d->valid ? d->valid : &d->held_out.data;
    if (!d->valid->labeled_count || !d->lessons.data.labeled_count)
        status = tg_fail(error, TG_ERROR_FORMAT,
                         "%s: the student needs labelled texts to learn from, and others held out "
                         "to calibrate it; add some, give --valid, or raise valid_share",
                         data->layout.name);
done:
    free(split.order);
    return status;
}

/* ---- The teacher's labels ---- */

static tg_status gather_unlabeled(distillery *d, const tg_dataset *data,
                                  const tg_dataset *unlabeled, tg_error *error) {
    tg_distinct seen = {0};
    tg_status status;
    TG_TRY(tg_see_labeled(data, &seen, error));
    TG_TRY(tg_see_labeled(d->valid, &seen, error));
    TG_TRY(tg_subset_add_unseen(&d->unlabeled, data, &seen, NULL, error));
    if (unlabeled)
        TG_TRY(tg_subset_add_unseen(&d->unlabeled, unlabeled, &seen, NULL, error));
    if (!d->unlabeled.data.count)
        status = tg_fail(error, TG_ERROR_FORMAT,
                         "%s: there is no unlabelled text for the teacher to label; name a file of "
                         "them with --unlabeled",
                         (unlabeled ? unlabeled : data)->layout.name);
done:
    tg_distinct_free(&seen);
    return status;
}

/* A text on which the teacher abstains stays unlabelled. */
static tg_status add_lessons(void *context, const tg_scanned *batch, tg_error *error) {
    distillery *d = context;
    size_t classes = tg_model_class_count(d->teacher);
    for (size_t i = 0; i < batch->count; i++) {
        tg_prediction prediction = batch->predictions[i];
        size_t count = prediction.abstention == TG_ANSWERED ? (size_t)prediction.label_count : 0;
        tg_top_classes(batch->probabilities + i * classes, classes, count, d->ranking);
        TG_CHECK(tg_subset_add(&d->lessons, d->unlabeled.data.texts[batch->first + i], d->ranking,
                               tg_sort_classes(d->ranking, count), error));
    }
    return TG_OK;
}

static tg_status teach(distillery *d, size_t *taught, tg_error *error) {
    const tg_dataset *lessons = &d->lessons.data, *unlabeled = &d->unlabeled.data;
    size_t true_count = lessons->labeled_count;
    TG_CHECK(TG_NEW(d->ranking, lessons->classes, error));
    TG_CHECK(tg_scan(
        &(tg_scanner){d->teacher, (int)d->options.threads, d->monitor, "labelling", add_lessons, d},
        unlabeled->texts, unlabeled->count, error));
    *taught = lessons->labeled_count - true_count;
    if (!*taught)
        return tg_fail(error, TG_ERROR_FORMAT,
                       "the teacher abstains on every unlabelled text; check their text column, or "
                       "train the teacher with a lower --target-precision");
    tg_note(d->monitor, "the teacher labelled %zu distinct texts, and abstained on %zu", *taught,
            unlabeled->count - *taught);
    return TG_OK;
}

/* ---- The student ---- */

static tg_status score(const distillery *d, const tg_model *model, double *micro_f1,
                       tg_error *error) {
    tg_monitor quiet = tg_without_notes(d->monitor);
    char *text;
    TG_CHECK(tg_evaluate(model, d->valid, (int)d->options.threads, &quiet, &text, error));
    json_t *report = json_loads(text, 0, NULL);
    free(text);
    if (!report)
        return tg_out_of_memory(error);
    *micro_f1 = json_number_value(json_object_get(report, "micro_f1"));
    json_decref(report);
    return TG_OK;
}

/* How the student would do with the true labels alone. */
static tg_status score_untaught(const distillery *d, double *micro_f1, tg_error *error) {
    tg_monitor quiet = tg_without_notes(d->monitor);
    tg_model *model;
    TG_CHECK(tg_train(&d->lessons.data, d->valid, NULL, &d->options, &quiet, &model, error));
    tg_status status = score(d, model, micro_f1, error);
    tg_model_free(model);
    return status;
}

static tg_status train_student(distillery *d, tg_model **student, tg_error *error) {
    double untaught, teacher, taught;
    size_t taught_count;
    TG_CHECK(score_untaught(d, &untaught, error));
    TG_CHECK(teach(d, &taught_count, error));
    TG_CHECK(tg_train(&d->lessons.data, d->valid, NULL, &d->options, d->monitor, student, error));
    TG_CHECK(score(d, d->teacher, &teacher, error));
    TG_CHECK(score(d, *student, &taught, error));
    tg_note(d->monitor,
            "%s on %zu held-out texts: teacher %.1f%%, student %.1f%%, and %.1f%% without the "
            "teacher",
            d->lessons.data.multi_label ? "micro F1" : "accuracy", d->valid->labeled_count,
            100 * teacher, 100 * taught, 100 * untaught);
    /* clang-format off */
    return tg_model_extend_description(*student, "distillation", json_pack("{s:O, s:I, s:f, s:f}",
        "teacher", json_object_get(d->teacher->description, "method"),
        "texts", (json_int_t)taught_count,
        "teacher_micro_f1", teacher,
        "untaught_micro_f1", untaught), error);
    /* clang-format on */
}

tg_status tg_distill(const tg_model *teacher, const tg_dataset *data, const tg_dataset *valid,
                     const tg_dataset *unlabeled, const tg_options *options,
                     const tg_monitor *monitor, tg_model **student, tg_error *error) {
    distillery d = {teacher, tg_options_or_defaults(options), monitor, .valid = valid};
    TG_CHECK(tg_refuse_checkpoints(&d.options, error));
    const tg_method *method = tg_find_method(d.options.method);
    if (method && tg_check_device(method, d.options.device, NULL) != TG_OK)
        TG_CHECK(tg_options_set(&d.options, "device", "cpu", error));
    tg_model *trained = NULL;
    tg_status status;
    TG_TRY(tg_model_label_rules(teacher, &d.options, error));
    TG_TRY(map_labels(&d, data, error));
    TG_TRY(split_labeled(&d, data, error));
    TG_TRY(gather_unlabeled(&d, data, unlabeled, error));
    TG_TRY(train_student(&d, &trained, error));
    *student = trained;
    trained = NULL;
done:
    tg_model_free(trained);
    tg_mapped_labels_free(&d.truth);
    tg_subset_free(&d.lessons);
    tg_subset_free(&d.held_out);
    tg_subset_free(&d.unlabeled);
    free(d.ranking);
    return status;
}
