/* How `best` shares its time among the encoders, and trains them. */
#include <math.h>
#include <omp.h>
#include <unistd.h>

#include "base/file.h"
#include "base/monitor.h"
#include "method/best/choice.h"
#include "method/best/parts.h"
#include "method/neural/footprint.h"

/* Of the time: the small encoder's if a large one can use the rest, and the first large one's if
 * both can be trained well. */
static const double small_share = 0.2, large_share = 0.5;
/* With less time than this, nothing is downloaded or measured. */
static const double fewest_seconds = 1;

/* One short pass takes a large encoder past a small one on a few classes, but not on many. */
static tg_appetite appetite_of(const tg_task *task, tg_part_slot slot) {
    if (slot == TG_SMALL_ENCODER)
        return (tg_appetite){2400, 1000};
    return (tg_appetite){1200, 500 * TG_MIN(TG_MAX(task->classes, 10), 40)};
}

/* Fetches the configuration, and with `config` NULL the rest. The clock stands still meanwhile. */
static tg_status fetch(tg_lineup *lineup, const char *name, tg_encoder_config *config,
                       tg_error *error) {
    double begun = omp_get_wtime();
    tg_checkpoint checkpoint = {0};
    tg_status status = tg_checkpoint_open(name, &lineup->monitor, &checkpoint, error);
    if (status == TG_OK)
        status = config ? tg_encoder_config_read(checkpoint.config, name, config, error)
                        : tg_checkpoint_load(&checkpoint, &lineup->monitor, error);
    tg_checkpoint_close(&checkpoint);
    lineup->started += omp_get_wtime() - begun;
    return status;
}

static tg_status measure(tg_lineup *lineup, tg_part_slot slot, tg_pace *pace, tg_error *error) {
    const tg_task *task = &lineup->task;
    const char *name = lineup->parts[slot].encoder;
    tg_encoder_config config;
    TG_CHECK(fetch(lineup, name, &config, error));
    if (tg_weight_bytes(&config) > tg_memory_allowed(task->options))
        return tg_fail(error, TG_ERROR_MEMORY, "%s needs more memory than there is (max_memory)",
                       name);
    return tg_measure_pace(task, &config, tg_usual_length(task), pace, error);
}

/* An encoder of our choosing that fails is left out. One that the user named is needed. */
static tg_status excuse(tg_lineup *lineup, tg_part_slot slot, const tg_error *cause,
                        tg_error *error) {
    const char **name = &lineup->parts[slot].encoder;
    if (lineup->cancelled && lineup->task.options->keep_partial)
        return TG_OK;
    if (lineup->parts[slot].named || cause->status == TG_ERROR_ARGUMENT ||
        cause->status == TG_ERROR_DEVICE || lineup->cancelled)
        return tg_fail(error, cause->status, "%s", cause->message);
    tg_note(&lineup->monitor, "warning: going on without %s: %s", *name, cause->message);
    *name = NULL;
    return TG_OK;
}

/* What this slot's encoder may take of `seconds`, to leave the next one enough. */
static double fair_share(const tg_lineup *lineup, tg_part_slot slot, const tg_pace *paces,
                         double seconds) {
    size_t next = slot + 1;
    while (next < TG_MOST_PARTS && !lineup->parts[next].encoder)
        next++;
    if (next == TG_MOST_PARTS)
        return 1;
    const tg_task *task = &lineup->task;
    double share = slot == TG_SMALL_ENCODER ? small_share : large_share;
    tg_plan own = tg_make_plan(task, paces[slot], appetite_of(task, slot), share * seconds);
    tg_plan rest = tg_make_plan(task, paces[next], appetite_of(task, next), (1 - share) * seconds);
    if (slot == TG_SMALL_ENCODER)
        return rest.epochs ? share : 1;
    bool both_ample = tg_plan_is_ample(task, appetite_of(task, slot), &own) &&
                      tg_plan_is_ample(task, appetite_of(task, next), &rest);
    return both_ample ? share : 1;
}

static void plan_slot(tg_lineup *lineup, tg_part_slot slot, const tg_pace *paces) {
    const tg_task *task = &lineup->task;
    double seconds = tg_lineup_seconds_left(lineup);
    seconds *= fair_share(lineup, slot, paces, seconds);
    tg_plan *plan = &lineup->headway.plan;
    *plan = tg_make_plan(task, paces[slot], appetite_of(task, slot), seconds);
    /* Beside another large encoder, one that is trained in haste adds nothing. */
    if (slot > TG_LARGE_ENCODER && !lineup->parts[slot].named &&
        lineup->headway.trained[TG_LARGE_ENCODER] &&
        !tg_plan_is_ample(task, appetite_of(task, slot), plan))
        plan->epochs = 0;
    lineup->headway.allowed = isfinite(seconds) ? fmax(seconds - paces[slot].opening, 1e-3) : 0;
}

static tg_status follow_plan(tg_lineup *lineup, tg_part_slot slot, tg_options *options,
                             tg_error *error) {
    const tg_plan *plan = &lineup->headway.plan;
    const char *name = lineup->parts[slot].encoder;
    options->epochs = (int64_t)plan->epochs;
    options->max_tokens = (int64_t)plan->max_tokens;
    options->max_windows = (int64_t)plan->max_windows;
    options->time = lineup->headway.allowed;
    if (!plan->mixes && !tg_options_given(options, "mix_share"))
        options->mix_share = 0;
    tg_note(&lineup->monitor,
            "training %s on %zu texts: up to %zu epochs, %zu x %zu tokens of a text, %s DoubleMix",
            name, plan->texts.train, plan->epochs, plan->max_windows, plan->max_tokens,
            options->mix_share > 0 ? "with" : "no");
    TG_CHECK(tg_options_set(options, "encoder", name, error));
    TG_CHECK(fetch(lineup, name, NULL, error));
    tg_task task;
    tg_status status = tg_subtask(&lineup->task, plan->texts, &task, error);
    if (status == TG_OK)
        status = tg_lineup_fit(lineup, slot, &task, options, error);
    tg_task_free(&task);
    return status;
}

/* The running part has a checkpoint of its own. The lineup's holds its plan, to be followed again.
 */
static tg_status train_slot(tg_lineup *lineup, tg_part_slot slot, const tg_pace *paces,
                            tg_error *error) {
    tg_options options = *lineup->task.options;
    tg_path own = {""};
    if (*lineup->checkpoint)
        TG_CHECK(tg_path_format(&own, error, "%s.part", lineup->checkpoint));
    TG_CHECK(tg_options_set(&options, "checkpoint", own.text, error));
    if (!lineup->headway.plan.epochs) {
        plan_slot(lineup, slot, paces);
        if (!lineup->headway.plan.epochs) {
            tg_note(&lineup->monitor, "there is too little time to train %s well",
                    lineup->parts[slot].encoder);
            return TG_OK;
        }
        lineup->headway.began[slot] = tg_lineup_elapsed(lineup);
        unlink(own.text);
        tg_lineup_save(lineup);
    } else if (!tg_plan_is_possible(&lineup->task, appetite_of(&lineup->task, slot),
                                    &lineup->headway.plan)) {
        return tg_fail(error, TG_ERROR_ARGUMENT, "%s is damaged; leave out --resume",
                       lineup->checkpoint);
    }
    tg_status status = follow_plan(lineup, slot, &options, error);
    if (status == TG_OK && !lineup->cancelled) {
        lineup->headway.next = slot + 1;
        lineup->headway.plan.epochs = 0;
        if (access(own.text, F_OK) == 0)
            tg_lineup_save(lineup);
    }
    if (!lineup->cancelled && status != TG_ERROR_ARGUMENT && status != TG_ERROR_IO)
        unlink(own.text);
    return status;
}

tg_status tg_train_encoders(tg_lineup *lineup, tg_error *error) {
    TG_CHECK(tg_choose_encoders(&lineup->task, lineup->parts, error));
    if (tg_lineup_seconds_left(lineup) < fewest_seconds)
        return TG_OK;
    tg_error cause;
    tg_pace paces[TG_MOST_PARTS] = {0};
    size_t first = TG_MAX(lineup->headway.next, (size_t)TG_SMALL_ENCODER);
    for (size_t slot = first; slot < TG_MOST_PARTS && !lineup->cancelled; slot++)
        if (lineup->parts[slot].encoder && measure(lineup, slot, &paces[slot], &cause) != TG_OK)
            TG_CHECK(excuse(lineup, slot, &cause, error));
    for (size_t slot = first; slot < TG_MOST_PARTS && !lineup->cancelled; slot++) {
        lineup->headway.next = slot;
        if (lineup->parts[slot].encoder && train_slot(lineup, slot, paces, &cause) != TG_OK)
            TG_CHECK(excuse(lineup, slot, &cause, error));
        lineup->headway.plan.epochs = 0;
    }
    return TG_OK;
}
