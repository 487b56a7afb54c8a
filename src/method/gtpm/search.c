/* The rates are tried at one dropout, and then the other dropouts at the best rate: 8 runs where
 * the whole grid has 18. */
#include "method/gtpm/search.h"

#include "base/monitor.h"
#include "method/supervision.h"
#include "method/workspaces.h"
#include "model/stored_weights.h"

enum { DEFAULT_EPOCHS = 100, SCORED_AT_ONCE = 512 };
/* With fewer validation texts, a network that gives every text one class often wins the search. */
enum { FEWEST_TO_CHOOSE = 5 };

/* The likeliest first: it is the one used without validation data, and it wins ties. */
static const double paper_rates[] = {0.001, 0.002, 0.003, 0.0001, 0.02, 0.1};
static const double paper_dropouts[] = {0.2, 0.5, 0.1};

/* One run of training, at its best epoch. */
typedef struct {
    double rate, dropout;
    tg_validation result;
    tg_archive *weights;
} trial;

typedef struct {
    const tg_task *task;
    const float *inputs;
    size_t width, trials_left;
    double started;
    tg_tape tape;
    tg_parameters parameters;
    tg_mlp mlp;
    trial current, best;
    tg_validation latest;
    float *latest_logits, *best_logits; /* [valid_count, classes] */
} searching;

tg_status tg_mlp_score(tg_tape *tape, const tg_mlp *mlp, const float *inputs, size_t count,
                       float *logits, tg_error *error) {
    size_t width = mlp->hidden[0].weight->value.cols, classes = mlp->output.weight->value.rows;
    tape->training = false;
    for (size_t first = 0; first < count; first += SCORED_AT_ONCE) {
        size_t rows = TG_MIN((size_t)SCORED_AT_ONCE, count - first);
        tg_tensor *x = tg_input(tape, inputs + first * width, rows, width, tape->device->compute);
        tg_output(tape, tg_mlp_logits(tape, mlp, x, 0), logits + first * classes);
        TG_CHECK(tg_tape_finish(tape, error));
    }
    return TG_OK;
}

static tg_status learn(void *context, const size_t *batch, size_t count, tg_error *error) {
    searching *s = context;
    tg_tape *tape = &s->tape;
    bool multi_label = s->task->multi_label;
    tape->training = true;
    float *rows = tg_tape_allocate(tape, count * s->width, sizeof *rows);
    for (size_t i = 0; rows && i < count; i++)
        memcpy(rows + i * s->width, s->inputs + batch[i] * s->width, s->width * sizeof *rows);
    tg_tensor *x = tg_input(tape, rows, count, s->width, tape->device->compute);
    tg_tensor *logits = tg_mlp_logits(tape, &s->mlp, x, (float)s->current.dropout);
    tg_cross_entropy(tape, tg_probabilities(tape, logits, multi_label),
                     tg_targets(tape, s->task, batch, count), 1 / (float)count, multi_label);
    tg_tape_backward(tape);
    return tg_tape_finish(tape, error);
}

static tg_status validate(void *context, tg_validation *out, tg_error *error) {
    searching *s = context;
    const tg_task *task = s->task;
    TG_CHECK(tg_mlp_score(&s->tape, &s->mlp, s->inputs + task->train_count * s->width,
                          task->valid_count, s->latest_logits, error));
    s->latest = tg_judge_validation(task, s->latest_logits);
    /* The loss breaks ties, or a network that a high rate has killed would never be stopped. */
    s->latest.accuracy -= 1e-9 * s->latest.loss;
    *out = s->latest;
    return TG_OK;
}

static bool leads(const searching *s) {
    return !s->best.weights || s->current.result.accuracy > s->best.result.accuracy;
}

static tg_status keep(void *context, tg_error *error) {
    searching *s = context;
    s->current.result = s->latest;
    if (!leads(s))
        return TG_OK;
    memcpy(s->best_logits, s->latest_logits,
           s->task->valid_count * s->task->classes * sizeof *s->best_logits);
    return tg_store_weights(&s->parameters, s->current.weights, error);
}

static bool can_choose(const tg_task *task) {
    return task->valid_count >= FEWEST_TO_CHOOSE;
}

static tg_status train(searching *s, tg_error *error) {
    const tg_task *task = s->task;
    const tg_options *options = task->options;
    tg_monitor without_notes = task->monitor ? *task->monitor : (tg_monitor){0};
    without_notes.note = NULL;
    uint64_t seed = (uint64_t)options->seed;
    tg_course course = {
        .stage = "training",
        .examples = task->train_count,
        .batch_size = options->batch_size ? (size_t)options->batch_size : task->train_count,
        .epochs = options->epochs ? (size_t)options->epochs : DEFAULT_EPOCHS,
        .patience = (size_t)options->patience,
        .keep_latest = !can_choose(task),
        .seconds = tg_seconds_left(options, s->started) / (double)s->trials_left--,
        .random = tg_random_stream(seed, 1),
        .monitor = &without_notes,
        .context = s,
        .learn = learn,
        .validate = task->valid_count ? validate : NULL,
        .keep = keep,
    };
    tg_group group = {.rate = (float)s->current.rate};
    s->tape.random = tg_random_stream(seed, 2);
    s->parameters = (tg_parameters){s->tape.device, true, .random = tg_random_stream(seed, 3)};
    s->mlp = tg_mlp_declare(&s->parameters, &group, s->width, task->classes);
    tg_status status = tg_device_check(s->tape.device, error);
    if (status == TG_OK)
        status = tg_run_course(&course, &s->tape, &s->parameters, error);
    tg_parameters_free(&s->parameters);
    return status;
}

static tg_status try_setting(searching *s, double rate, double dropout, tg_error *error) {
    s->current = (trial){rate, dropout};
    TG_CHECK(tg_archive_new("the MLP", &s->current.weights, error));
    tg_status status = train(s, error);
    /* A rate that diverges keeps what it had reached, if another has worked. */
    if (status == TG_ERROR_NUMERIC && s->best.weights)
        status = TG_OK;
    if (status == TG_OK && s->task->valid_count)
        tg_note(s->task->monitor, "rate %g, dropout %g: validation accuracy %.2f%%", rate, dropout,
                100 * fmax(s->current.result.accuracy, 0));
    if (status == TG_OK && leads(s) && tg_archive_at(s->current.weights, 0)) {
        tg_archive_free(s->best.weights);
        s->best = s->current;
    } else {
        tg_archive_free(s->current.weights);
    }
    return status;
}

static tg_status try_settings(searching *s, tg_error *error) {
    const tg_options *options = s->task->options;
    bool searches = can_choose(s->task);
    const double *rates = options->mlp_rate > 0 ? &options->mlp_rate : paper_rates;
    const double *dropouts = options->mlp_dropout > 0 ? &options->mlp_dropout : paper_dropouts;
    size_t rate_count = searches && rates == paper_rates ? TG_COUNT(paper_rates) : 1;
    size_t dropout_count = searches && dropouts == paper_dropouts ? TG_COUNT(paper_dropouts) : 1;
    s->trials_left = rate_count + dropout_count - 1;
    for (size_t r = 0; r < rate_count; r++)
        TG_CHECK(try_setting(s, rates[r], dropouts[0], error));
    for (size_t d = 1; d < dropout_count; d++)
        TG_CHECK(try_setting(s, s->best.rate, dropouts[d], error));
    tg_note(s->task->monitor, "keeping rate %g, dropout %g", s->best.rate, s->best.dropout);
    return TG_OK;
}

tg_status tg_mlp_search(const tg_task *task, const float *inputs, size_t width, double started,
                        tg_archive *archive, float *logits, tg_error *error) {
    tg_status status;
    searching s = {task, inputs, width, .started = started};
    s.best_logits = logits;
    TG_TRY(TG_NEW(s.latest_logits, task->valid_count * task->classes, error));
    TG_TRY(tg_cpu_open(tg_precision_ceiling(task->options), task->threads, &s.tape.device, error));
    TG_TRY(try_settings(&s, error));
    status = tg_archive_nest(archive, "", s.best.weights, error);
done:
    tg_archive_free(s.best.weights);
    tg_tape_free(&s.tape);
    tg_device_close(s.tape.device);
    free(s.latest_logits);
    return status;
}
