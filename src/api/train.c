/* Training: gather the task, fit the method, calibrate it, describe it, and open the result. */
#include <math.h>

#include "api/description.h"
#include "api/model.h"
#include "api/task.h"
#include "base/monitor.h"
#include "base/threads.h"
#include "eval/threshold.h"
#include "method/baseline.h"
#include "method/findings.h"
#include "method/resume.h"

typedef struct {
    tg_options options;
    tg_task task;
    tg_archive *archive;
    tg_held_out held_out;
    tg_scored scored; /* the held-out scores, with their labels */
    tg_thresholds thresholds;
    tg_tally tally;
} training;

static tg_status choose_method(training *run, const tg_options *given, const tg_method **method,
                               tg_error *error) {
    run->options = tg_options_or_defaults(given);
    TG_CHECK(tg_choose_method(&run->options, method, error));
    TG_CHECK(tg_check_device(*method, run->options.device, error));
    run->task.options = &run->options;
    run->task.threads = tg_thread_count((int)run->options.threads);
    return TG_OK;
}

static tg_status label_held_out(training *run, tg_error *error) {
    const tg_held_out *held_out = &run->held_out;
    const tg_lists *labels = &run->task.labels;
    tg_scored *scored = &run->scored;
    *scored = (tg_scored){held_out->count, run->task.classes, held_out->scores.logits,
                          held_out->scores.known, (tg_lists){held_out->count}};
    for (size_t i = 0; i < scored->count * scored->classes; i++)
        if (!isfinite(scored->scores[i]))
            return tg_fail(error, TG_ERROR_NUMERIC,
                           "training gave scores that are not finite; lower the learning rate");

    tg_lists *truth = &scored->truth;
    TG_CHECK(TG_NEW(truth->start, truth->count + 1, error));
    for (size_t i = 0; i < truth->count; i++)
        truth->start[i + 1] = truth->start[i] + tg_list_size(labels, held_out->index[i]);
    TG_CHECK(TG_NEW(truth->ids, truth->start[truth->count], error));
    for (size_t i = 0; i < truth->count; i++)
        memcpy(truth->ids + truth->start[i], tg_list(labels, held_out->index[i]),
               tg_list_size(truth, i) * sizeof *truth->ids);
    return TG_OK;
}

/* Stores the calibration, and turns the held-out logits into probabilities. */
static tg_status calibrate(training *run, tg_error *error) {
    size_t classes = run->task.classes;
    bool multi_label = run->task.multi_label;
    void *parameters;
    TG_CHECK(tg_archive_add(run->archive, TG_CALIBRATION_ARRAY, TG_F32, 1,
                            tg_calibration_size(classes, multi_label), &parameters, error));
    TG_CHECK(tg_fit_calibration(&run->scored, multi_label, parameters, error));
    tg_calibration calibration = {classes, multi_label, parameters};
    for (size_t i = 0; i < run->scored.count; i++)
        tg_calibrate(&calibration, run->held_out.scores.logits + i * classes, run->scored.known[i]);
    return TG_OK;
}

static void note_scores(const training *run, double reachable) {
    const tg_monitor *monitor = run->task.monitor;
    const tg_tally *tally = &run->tally;
    double target = run->options.target_precision;
    if (tally->documents)
        tg_note(monitor, "held out: %s %.1f%%, macro F1 %.1f%%, on %zu texts",
                run->task.multi_label ? "micro F1" : "accuracy", 100 * tg_f1(tally->all),
                100 * tg_macro_f1(tally), tally->documents);
    else
        tg_note(monitor, "no text was held out, so confidence is not calibrated; add labelled "
                         "texts or give --valid");
    if (run->thresholds.answer == TG_NEVER)
        tg_note(monitor,
                "warning: a precision of %g cannot be reached, so the model will abstain on every "
                "text; the held-out texts support a target of %.2f at most",
                target, floor(100 * reachable) / 100);
    else if (target > 0)
        tg_note(monitor,
                "target precision %g: from confidence %.3f the model answers %.1f%% of the "
                "held-out texts, with precision %.1f%%",
                target, run->thresholds.answer, 100 * tg_ratio(tally->answered, tally->documents),
                100 * tg_precision(tally->in_answers));
}

static tg_status choose_thresholds(training *run, tg_error *error) {
    double target = run->options.target_precision, reachable = 0;
    run->thresholds.label =
        run->task.multi_label ? tg_choose_label_threshold(&run->scored) : TG_NEVER;
    if (target > 0)
        TG_CHECK(tg_meet_precision(&run->scored, target, &run->thresholds, &reachable, error));
    TG_CHECK(tg_tally_init(&run->tally, run->task.classes, error));
    TG_CHECK(tg_tally_scored(&run->tally, &run->scored, run->thresholds, error));
    note_scores(run, reachable);
    return TG_OK;
}

static tg_status describe(training *run, const tg_dataset *data, tg_error *error) {
    const tg_task *task = &run->task;
    /* clang-format off */
    json_t *description = json_pack(
        "{s:s, s:s, s:b, s:o, s:{s:s, s:s}, s:{s:I, s:I, s:I}, s:{s:f, s:f}, s:o, s:o}",
        "method", run->options.method,
        "version", TG_VERSION,
        "multi_label", task->multi_label,
        "labels", tg_describe_names(data->class_names, data->classes),
        "columns",
            "text", data->layout.columns.text,
            "label", data->layout.columns.label,
        "texts",
            "labeled", (json_int_t)data->labeled_count,
            "validation", (json_int_t)(task->valid_given ? task->valid_count : 0),
            "unlabeled", (json_int_t)task->unlabeled_count,
        "thresholds",
            "answer", (double)run->thresholds.answer,
            "label", (double)run->thresholds.label,
        "held_out", tg_describe_scores(&run->tally),
        "settings", tg_describe_settings(&run->options));
    /* clang-format on */
    if (json_object_update_new(description, tg_findings(run->archive))) {
        json_decref(description);
        return tg_out_of_memory(error);
    }
    return tg_store_description(run->archive, description, error);
}

static void training_free(training *run) {
    tg_task_free(&run->task);
    tg_archive_free(run->archive);
    tg_held_out_free(&run->held_out);
    tg_lists_free(&run->scored.truth);
    tg_tally_free(&run->tally);
    free(run);
}

tg_status tg_train(const tg_dataset *data, const tg_dataset *valid, const tg_dataset *unlabeled,
                   const tg_options *options, const tg_monitor *monitor, tg_model **model,
                   tg_error *error) {
    training *run;
    TG_CHECK(TG_NEW(run, 1, error));
    tg_task *task = &run->task;
    task->monitor = monitor;
    const tg_method *method;
    tg_status status;
    TG_TRY(choose_method(run, options, &method, error));
    run->options.multi_label = data->multi_label;
    if (data->label_separator)
        TG_TRY(tg_options_set(&run->options, "label_separator", data->label_separator, error));
    if (method->most_held_out && !tg_options_given(&run->options, "valid_share"))
        run->options.valid_share = fmin(run->options.valid_share, (double)method->most_held_out /
                                                                      (double)data->labeled_count);
    TG_TRY(tg_task_gather(task, data, valid, unlabeled, error));
    tg_note(monitor, "training %s on %zu texts in %zu classes, with %zu unlabelled texts",
            method->name, data->labeled_count, task->classes, task->unlabeled_count);

    if (!method->family->resumes)
        TG_TRY(tg_refuse_resuming(task, error));
    TG_TRY(tg_archive_new("the new model", &run->archive, error));
    TG_TRY(method->family->fit(task, run->archive, &run->held_out, error));
    if (!run->options.keep_partial)
        TG_TRY(tg_progress(monitor, "calibrating", 0, 1, error));
    TG_TRY(label_held_out(run, error));
    if (method->family->may_lose_to_fast)
        tg_compare_with_fast(task, run->held_out.scores.logits);
    TG_TRY(calibrate(run, error));
    TG_TRY(choose_thresholds(run, error));
    TG_TRY(describe(run, data, error));
    status = tg_model_open(run->archive, run->options.device, model, error);
    run->archive = NULL;
done:
    training_free(run);
    return status;
}
