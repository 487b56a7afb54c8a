/* The plan of a training run: fill the bank, fit the classifiers to it, then tune everything. */
#include "method/neural/fit.h"

#include <omp.h>

#include "base/monitor.h"
#include "method/findings.h"
#include "method/neural/setup.h"
#include "method/neural/snapshot.h"
#include "method/neural/state.h"
#include "method/supervision.h"

enum { WANTED_STEPS = 400 };
/* Unless checkpoint_every is given, checkpoints take no more than one part in this of the time. */
enum { CHECKPOINT_PARTS = 50 };

typedef struct {
    tg_trainer trainer;
    tg_snapshot best;
    tg_scores scores; /* of the validation texts */
    tg_course course;
    tg_validation *curve; /* [course.epochs], of which `points` are filled */
    size_t points;
    double next_checkpoint;
    double started;         /* moved on by the time that downloads took */
    double closing_seconds; /* what is left to do after the last step */
} fitting;

static tg_status learn(void *context, const size_t *batch, size_t count, tg_error *error) {
    tg_trainer *trainer = &((fitting *)context)->trainer;
    const tg_options *options = trainer->task->options;
    if (!trainer->whole_graph && trainer->stale_steps >= (size_t)options->graph_refresh)
        TG_CHECK(tg_refresh_word_states(trainer, error));

    tg_status status;
    tg_arena arena = {0};
    tg_text *texts, *streams;
    TG_TRY(TG_ARENA_NEW(&arena, texts, count, error));
    for (size_t i = 0; i < count; i++)
        texts[i] = trainer->documents[batch[i]];
    if (tg_has_encoder(&trainer->network) && !trainer->frozen &&
        tg_random_uniform(&trainer->random) < options->mix_share) {
        tg_mix mix = tg_draw_mix(&trainer->mixer, &trainer->random);
        TG_TRY(TG_ARENA_NEW(&arena, streams, count * TG_STREAMS, error));
        TG_TRY(tg_perturb(&trainer->mixer, trainer->task, batch, count, &trainer->random, &arena,
                          streams, error));
        status = tg_train_step(trainer, batch, count, streams, &mix, error);
    } else {
        status = tg_train_step(trainer, batch, count, texts, NULL, error);
    }
done:
    tg_arena_free(&arena);
    return status;
}

/* With keep_partial, a wish to stop waits for the next step, which can honour it. */
static bool report_and_go_on(void *context, const char *stage, uint64_t done, uint64_t total) {
    const tg_task *task = ((tg_trainer *)context)->task;
    return tg_progress(task->monitor, stage, done, total, NULL) == TG_OK ||
           task->options->keep_partial;
}

/* Brings the bank and the word states up to date with the weights. Steps have just rewritten the
 * training texts' rows; the papers' setting encodes those again too. */
static tg_status catch_up(tg_trainer *trainer, tg_error *error) {
    const tg_task *task = trainer->task;
    size_t first = trainer->whole_graph ? 0 : task->train_count, cut = 0;
    if (!trainer->stale_steps)
        return TG_OK;
    if (tg_has_encoder(&trainer->network) && tg_has_graph(&trainer->network) &&
        first < trainer->document_count)
        TG_CHECK(tg_fill_bank(trainer, first, trainer->document_count,
                              &(tg_monitor){NULL, report_and_go_on, trainer}, &cut, error));
    return tg_refresh_word_states(trainer, error);
}

static tg_status validate(void *context, tg_validation *out, tg_error *error) {
    fitting *f = context;
    const tg_task *task = f->trainer.task;
    TG_CHECK(catch_up(&f->trainer, error));
    TG_CHECK(tg_network_score(&f->trainer.tape, &f->trainer.network,
                              task->texts + task->train_count, task->valid_count, f->scores,
                              error));
    *out = f->curve[f->points++] = tg_judge_validation(task, f->scores.logits);
    return TG_OK;
}

static tg_status keep(void *context, tg_error *error) {
    fitting *f = context;
    TG_CHECK(catch_up(&f->trainer, error));
    return tg_snapshot_take(&f->best, &f->trainer.network.parameters, error);
}

static tg_course plan_course(fitting *f, const char *stage, size_t epochs) {
    const tg_task *task = f->trainer.task;
    const tg_options *options = task->options;
    return (tg_course){
        .stage = stage,
        .examples = task->train_count,
        .batch_size = tg_batch_size(task),
        .epochs = epochs,
        .patience = (size_t)options->patience,
        .warmup = options->warmup,
        .decay = tg_is(options->schedule, "linear"),
        .clip = (float)options->clip,
        .random = {tg_random_next(&f->trainer.random)},
        .monitor = task->monitor,
        .context = f,
        .learn = learn,
    };
}

/* New classifiers give the encoder noise for gradients. Fitting them to the bank first costs
 * little, and matters most with few steps or many classes. */
static tg_status probe(fitting *f, tg_error *error) {
    tg_trainer *trainer = &f->trainer;
    const tg_task *task = trainer->task;
    size_t documents =
        tg_has_graph(&trainer->network) ? trainer->document_count : task->train_count;
    size_t cut = 0;
    double begun = omp_get_wtime();
    TG_CHECK(tg_fill_bank(trainer, 0, documents, task->monitor, &cut, error));
    /* The last epoch's validation, then the saved weights' in int8 and, at half speed, in floats.
     */
    size_t still_encoded = documents - task->train_count + 4 * task->valid_count;
    f->closing_seconds = (omp_get_wtime() - begun) * (double)still_encoded / (double)documents;
    if (cut)
        tg_note(task->monitor,
                "the encoder reads only the first %zu tokens of %zu of the %zu texts (max_windows)",
                tg_window_reach(trainer->network.blueprint.limits), cut, documents);
    TG_CHECK(tg_refresh_word_states(trainer, error));
    if (!task->options->probe_epochs)
        return TG_OK;
    tg_course course =
        plan_course(f, "fitting the classifiers", (size_t)task->options->probe_epochs);
    course.seconds = tg_seconds_left(task->options, f->started) / 10;
    trainer->frozen = true;
    tg_status status = tg_run_course(&course, &trainer->tape, &trainer->network.parameters, error);
    trainer->frozen = false;
    return status;
}

static void carry(tg_carrier *carrier, fitting *f, tg_position *at) {
    tg_course *course = &f->course;
    tg_carry(carrier, "position", at, sizeof *at);
    tg_carry(carrier, "shuffling", &course->random, sizeof course->random);
    tg_carry(carrier, "seconds", &course->seconds, sizeof course->seconds);
    tg_carry(carrier, "curve", f->curve, course->epochs * sizeof *f->curve);
    tg_carry_archive(carrier, "best.floats.", f->best.floats);
    tg_carry_archive(carrier, "best.bytes.", f->best.bytes);
    tg_carry_trainer(carrier, &f->trainer);
}

static void save_point(void *context, tg_position *at, bool stopping) {
    fitting *f = context;
    const tg_options *options = f->trainer.task->options;
    double begun = omp_get_wtime();
    if (begun < f->next_checkpoint && !stopping)
        return;
    tg_carrier carrier = tg_save_point_begin();
    carry(&carrier, f, at);
    tg_save_point_end(f->trainer.task, &carrier);
    double now = omp_get_wtime();
    double fair =
        tg_options_given(options, "checkpoint_every") ? 0 : CHECKPOINT_PARTS * (now - begun);
    f->next_checkpoint = now + fmax(options->checkpoint_every, fair);
}

static tg_status plan_training(fitting *f, tg_error *error) {
    const tg_task *task = f->trainer.task;
    const tg_options *options = task->options;
    tg_course *course = &f->course;
    *course = plan_course(f, "training", tg_epochs_for(task, WANTED_STEPS));
    course->seconds = tg_seconds_left(options, f->started - f->closing_seconds);
    course->validate = task->valid_count ? validate : NULL;
    course->keep = keep;
    course->keep_latest = task->valid_count < TG_FEWEST_TO_CHOOSE;
    course->keep_partial = options->keep_partial;
    f->next_checkpoint = omp_get_wtime() + options->checkpoint_every;
    return TG_NEW(f->curve, course->epochs, error);
}

/* `saved` has an archive if the run resumes. */
static tg_status train(fitting *f, tg_carrier *saved, tg_error *error) {
    tg_trainer *trainer = &f->trainer;
    const tg_task *task = trainer->task;
    f->started += trainer->download_seconds;
    bool in_bytes =
        tg_has_encoder(&trainer->network) && tg_encoder_in_bytes(&trainer->network.encoder);
    tg_note(task->monitor, "computing with %s%s on %d thread%s", trainer->tape.device->name,
            in_bytes ? " and int8" : "", task->threads, task->threads == 1 ? "" : "s");
    if (tg_has_encoder(&trainer->network) && !saved->archive)
        TG_CHECK(probe(f, error));
    TG_CHECK(plan_training(f, error));
    if (*task->options->checkpoint && !saved->spared)
        f->course.pause = save_point;
    if (saved->archive)
        carry(saved, f, &f->course.from);
    TG_CHECK(tg_resume_end(saved, error));
    f->points = f->course.from.step / TG_CEIL_DIV(f->course.examples, f->course.batch_size);
    return tg_run_course(&f->course, &trainer->tape, &trainer->network.parameters, error);
}

static tg_status store_curve(const fitting *f, tg_archive *archive, tg_error *error) {
    json_t *curve = json_array(), *axis = json_string("epoch");
    for (size_t i = 0; i < f->points; i++) {
        tg_validation point = f->curve[i];
        json_array_append_new(
            curve, json_pack(isfinite(point.loss) ? "{s:I, s:f, s:f}" : "{s:I, s:f}", "step",
                             (json_int_t)i + 1, "accuracy", point.accuracy, "loss", point.loss));
    }
    tg_status status = json_array_size(curve) == f->points
                           ? tg_record_finding(archive, "training_curve", curve, error)
                           : tg_out_of_memory(error);
    if (status == TG_OK)
        status = tg_record_finding(archive, "training_curve_axis", axis, error);
    json_decref(curve);
    json_decref(axis);
    return status;
}

tg_status tg_neural_fit(const tg_task *task, tg_archive *archive, tg_held_out *held_out,
                        tg_error *error) {
    fitting *f;
    TG_CHECK(tg_held_out_new(task, task->train_count, task->valid_count, held_out, error));
    TG_CHECK(TG_NEW(f, 1, error));
    f->scores = held_out->scores;
    f->started = omp_get_wtime();
    tg_carrier saved;
    tg_status status = tg_resume_begin(task, &saved, error);
    if (status == TG_OK)
        status = tg_snapshot_open(&f->best, task, error);
    if (status == TG_OK)
        status = tg_trainer_open(&f->trainer, task, archive, error);
    if (status == TG_OK)
        status = train(f, &saved, error);
    tg_archive_free(saved.archive);
    tg_trainer_close(&f->trainer);
    if (status == TG_OK)
        status = tg_snapshot_save(&f->best, task, archive, f->scores, error);
    if (status == TG_OK && task->valid_count)
        status = store_curve(f, archive, error);
    free(f->curve);
    tg_snapshot_free(&f->best);
    free(f);
    return status;
}
