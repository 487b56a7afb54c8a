#include "method/neural/snapshot.h"

#include "base/monitor.h"
#include "kernel/cpu.h"
#include "method/neural/predictor.h"
#include "method/supervision.h"
#include "model/stored_weights.h"

/* The validation accuracy that 8 bits may cost. */
static const double allowed_cost = 0.003;

tg_status tg_snapshot_open(tg_snapshot *snapshot, const tg_task *task, tg_error *error) {
    const char *precision = task->options->precision;
    bool forced = tg_is(precision, "int8");
    bool can_judge = task->valid_count >= TG_FEWEST_TO_CHOOSE && tg_cpu_multiplies_bytes();
    if (forced || (tg_is(precision, "auto") && can_judge))
        TG_CHECK(tg_archive_new("the weights", &snapshot->bytes, error));
    return forced ? TG_OK : tg_archive_new("the weights", &snapshot->floats, error);
}

tg_status tg_snapshot_take(tg_snapshot *snapshot, const tg_parameters *set, tg_error *error) {
    if (snapshot->bytes)
        TG_CHECK(tg_store_weights_as_bytes(set, snapshot->bytes, error));
    return snapshot->floats ? tg_store_weights(set, snapshot->floats, error) : TG_OK;
}

/* Scores the validation texts just as the saved model would. Only a CPU multiplies in int8. */
static tg_status try_weights(const tg_snapshot *snapshot, const tg_task *task,
                             const tg_archive *archive, const tg_archive *weights, tg_scores scores,
                             tg_error *error) {
    const char *device = weights == snapshot->bytes ? "cpu" : task->options->device;
    tg_predictor *predictor;
    TG_CHECK(tg_predictor_open(archive, weights,
                               &(tg_opening){device, task->classes, task->multi_label}, &predictor,
                               error));
    tg_status status = tg_predictor_score(predictor, task->texts + task->train_count,
                                          task->valid_count, task->threads, scores, error);
    tg_predictor_close(predictor);
    return status;
}

/* `scores` are those of the bytes, and end as those of the form chosen. */
static tg_status compare(const tg_snapshot *snapshot, const tg_task *task,
                         const tg_archive *archive, tg_scores scores, const tg_archive **chosen,
                         tg_error *error) {
    size_t cells = task->valid_count * task->classes;
    tg_status status;
    float *logits;
    TG_CHECK(TG_NEW(logits, cells, error));
    TG_TRY(try_weights(snapshot, task, archive, snapshot->floats, (tg_scores){logits, scores.known},
                       error));
    double narrow = tg_judge_validation(task, scores.logits).accuracy;
    double wide = tg_judge_validation(task, logits).accuracy;
    if (wide - narrow > allowed_cost + 1e-9) {
        *chosen = snapshot->floats;
        memcpy(scores.logits, logits, cells * sizeof *logits);
    }
    tg_note(task->monitor, "validation accuracy is %.2f%% in int8 and %.2f%% in floats; saving %s",
            100 * narrow, 100 * wide, *chosen == snapshot->bytes ? "int8" : "floats");
done:
    free(logits);
    return status;
}

tg_status tg_snapshot_save(const tg_snapshot *snapshot, const tg_task *task, tg_archive *archive,
                           tg_scores scores, tg_error *error) {
    const tg_archive *chosen = snapshot->bytes ? snapshot->bytes : snapshot->floats;
    if (task->valid_count)
        TG_CHECK(try_weights(snapshot, task, archive, chosen, scores, error));
    if (snapshot->bytes && snapshot->floats)
        TG_CHECK(compare(snapshot, task, archive, scores, &chosen, error));
    return tg_archive_nest(archive, "", chosen, error);
}

void tg_snapshot_free(tg_snapshot *snapshot) {
    tg_archive_free(snapshot->floats);
    tg_archive_free(snapshot->bytes);
}
