/* The plan of a training run: fill the bank, fit the classifiers to it, then tune everything. */
#include "method/neural/fit.h"

#include <omp.h>

#include "base/monitor.h"
#include "method/neural/setup.h"
#include "method/neural/snapshot.h"
#include "method/supervision.h"

/* With epochs unset, small data gets more of them, so that the run still has enough steps. */
enum { WANTED_STEPS = 400, FEWEST_EPOCHS = 3, MOST_EPOCHS = 20 };

typedef struct {
    tg_trainer trainer;
    tg_snapshot best;
    tg_scores scores; /* of the validation texts */
} fitting;

static tg_status learn(void *context, const size_t *batch, size_t count, double *loss,
                       tg_error *error) {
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
        TG_TRY(tg_perturb(&trainer->mixer, texts, count, &trainer->random, &arena, streams, error));
        status = tg_train_step(trainer, batch, count, streams, &mix, loss, error);
    } else {
        status = tg_train_step(trainer, batch, count, texts, NULL, loss, error);
    }
done:
    tg_arena_free(&arena);
    return status;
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
        TG_CHECK(tg_fill_bank(trainer, first, trainer->document_count, task->monitor, &cut, error));
    return tg_refresh_word_states(trainer, error);
}

static tg_status validate(void *context, tg_validation *out, tg_error *error) {
    fitting *f = context;
    const tg_task *task = f->trainer.task;
    TG_CHECK(catch_up(&f->trainer, error));
    TG_CHECK(tg_network_score(&f->trainer.tape, &f->trainer.network,
                              task->texts + task->train_count, task->valid_count, f->scores,
                              error));
    *out = tg_judge_validation(task, f->scores.logits);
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
    size_t batch_size = options->batch_size ? (size_t)options->batch_size : task->train_count;
    size_t enough = TG_CEIL_DIV(WANTED_STEPS, TG_CEIL_DIV(task->train_count, batch_size));
    return (tg_course){
        .stage = stage,
        .examples = task->train_count,
        .batch_size = batch_size,
        .epochs = epochs ? epochs : TG_MIN(TG_MAX(enough, FEWEST_EPOCHS), MOST_EPOCHS),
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
static tg_status probe(fitting *f, double started, tg_error *error) {
    tg_trainer *trainer = &f->trainer;
    const tg_task *task = trainer->task;
    size_t documents =
        tg_has_graph(&trainer->network) ? trainer->document_count : task->train_count;
    size_t cut = 0;
    TG_CHECK(tg_fill_bank(trainer, 0, documents, task->monitor, &cut, error));
    if (cut)
        tg_note(task->monitor,
                "the encoder reads only the first %zu tokens of %zu of the %zu texts (max_tokens)",
                trainer->network.blueprint.max_tokens, cut, documents);
    TG_CHECK(tg_refresh_word_states(trainer, error));
    if (!task->options->probe_epochs)
        return TG_OK;
    tg_course course =
        plan_course(f, "fitting the classifiers", (size_t)task->options->probe_epochs);
    course.seconds = tg_seconds_left(task->options, started) / 10;
    trainer->frozen = true;
    tg_status status = tg_run_course(&course, &trainer->tape, &trainer->network.parameters, error);
    trainer->frozen = false;
    return status;
}

static tg_status train(fitting *f, tg_error *error) {
    tg_trainer *trainer = &f->trainer;
    const tg_task *task = trainer->task;
    double started = omp_get_wtime();
    bool in_bytes =
        tg_has_encoder(&trainer->network) && tg_encoder_in_bytes(&trainer->network.encoder);
    tg_note(task->monitor, "computing with %s%s on %d thread%s", trainer->tape.device->name,
            in_bytes ? " and int8" : "", task->threads, task->threads == 1 ? "" : "s");
    if (tg_has_encoder(&trainer->network))
        TG_CHECK(probe(f, started, error));

    tg_course course = plan_course(f, "training", (size_t)task->options->epochs);
    course.seconds = tg_seconds_left(task->options, started);
    course.validate = task->valid_count ? validate : NULL;
    course.keep = keep;
    course.keep_latest = task->valid_count < TG_FEWEST_TO_CHOOSE;
    return tg_run_course(&course, &trainer->tape, &trainer->network.parameters, error);
}

tg_status tg_neural_fit(const tg_task *task, tg_archive *archive, tg_held_out *held_out,
                        tg_error *error) {
    fitting *f;
    TG_CHECK(tg_held_out_new(task, task->train_count, task->valid_count, held_out, error));
    TG_CHECK(TG_NEW(f, 1, error));
    f->scores = held_out->scores;
    tg_status status = tg_snapshot_open(&f->best, task, error);
    if (status == TG_OK)
        status = tg_trainer_open(&f->trainer, task, archive, error);
    if (status == TG_OK)
        status = train(f, error);
    tg_trainer_close(&f->trainer);
    if (status == TG_OK)
        status = tg_snapshot_save(&f->best, task, archive, f->scores, error);
    tg_snapshot_free(&f->best);
    free(f);
    return status;
}
