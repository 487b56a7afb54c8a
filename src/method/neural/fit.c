/* The plan of a training run: fill the bank, fit the classifiers to it, then tune everything. */
#include "method/neural/fit.h"

#include <omp.h>

#include "base/monitor.h"
#include "method/neural/setup.h"
#include "method/supervision.h"
#include "model/stored_weights.h"

/* With epochs unset, small data gets more of them, so that the run still has enough steps. */
enum { WANTED_STEPS = 400, FEWEST_EPOCHS = 3, MOST_EPOCHS = 20 };
/* Fewer validation texts than this would choose an epoch by chance. */
enum { FEWEST_TO_CHOOSE = 30 };

typedef struct {
    tg_trainer trainer;
    tg_archive *archive;
    tg_held_out *held_out; /* the best epoch's validation scores */
    float *logits;         /* the latest epoch's */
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
                              task->texts + task->train_count, task->valid_count,
                              (tg_scores){f->logits, f->held_out->scores.known}, error));
    *out = tg_judge_validation(task, f->logits);
    return TG_OK;
}

static tg_status keep(void *context, tg_error *error) {
    fitting *f = context;
    TG_CHECK(catch_up(&f->trainer, error));
    memcpy(f->held_out->scores.logits, f->logits,
           f->held_out->count * f->trainer.task->classes * sizeof *f->logits);
    return tg_store_weights(&f->trainer.network.parameters, f->archive, error);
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

tg_status tg_neural_fit(const tg_task *task, tg_archive *archive, tg_held_out *held_out,
                        tg_error *error) {
    tg_status status;
    fitting *f;
    TG_CHECK(TG_NEW(f, 1, error));
    f->archive = archive;
    f->held_out = held_out;
    tg_trainer *trainer = &f->trainer;
    TG_TRY(tg_held_out_new(task, task->train_count, task->valid_count, held_out, error));
    TG_TRY(TG_NEW(f->logits, task->valid_count * task->classes, error));
    TG_TRY(tg_trainer_open(trainer, task, archive, error));
    double started = omp_get_wtime();
    tg_note(task->monitor, "computing with %s on %d thread%s", trainer->tape.device->name,
            task->threads, task->threads == 1 ? "" : "s");
    if (tg_has_encoder(&trainer->network))
        TG_TRY(probe(f, started, error));

    tg_course course = plan_course(f, "training", (size_t)task->options->epochs);
    course.seconds = tg_seconds_left(task->options, started);
    course.validate = task->valid_count ? validate : NULL;
    course.keep = keep;
    course.keep_latest = task->valid_count < FEWEST_TO_CHOOSE;
    status = tg_run_course(&course, &trainer->tape, &trainer->network.parameters, error);
done:
    tg_trainer_close(trainer);
    free(f->logits);
    free(f);
    return status;
}
