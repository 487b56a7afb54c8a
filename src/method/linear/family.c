/* The linear methods: fast, and its baselines tfidf and sgc. docs/fast.md describes them. */
#include <math.h>
#include <omp.h>

#include "base/memory.h"
#include "base/monitor.h"
#include "method/linear/predict.h"
#include "method/linear/search.h"
#include "method/linear/vectors.h"

/* The stages end at these shares of the time allowed. Calibrating and saving follow. */
static const double search_end = 0.3;
static const double validation_end = 0.6;
static const double training_end = 0.9;

static tg_status run_stages(tg_validator *validator, double begun, tg_error *error) {
    tg_learner *learner = validator->learner;
    const tg_options *options = learner->task->options;
    double allowed = options->time > 0 ? options->time : INFINITY;
    tg_recipe recipe = {options->cost, options->bigram_weight, options->lead_weight,
                        options->class_weighting};

    learner->stage = "choosing settings";
    learner->deadline = begun + search_end * allowed;
    size_t scored;
    TG_CHECK(tg_search(validator, &recipe, &scored, error));

    size_t folds = tg_calibration_folds(validator);
    bool valid_given = learner->task->valid_given;
    if (!valid_given) {
        learner->stage = "cross-validating";
        learner->deadline = begun + validation_end * allowed;
        TG_CHECK(tg_validate(validator, recipe, scored, folds, error));
    }

    learner->stage = "training";
    learner->deadline = begun + training_end * allowed;
    return valid_given ? tg_validate(validator, recipe, 0, folds, error)
                       : tg_learn_table(learner, &validator->whole, recipe, error);
}

static tg_status fit(const tg_task *task, tg_archive *archive, tg_held_out *held_out,
                     tg_error *error) {
    double begun = omp_get_wtime();
    tg_status status;
    tg_learner learner;
    tg_validator validator = {0};
    tg_weight_table table = {0};
    TG_TRY(tg_learner_init(&learner, task, error));
    TG_TRY(tg_validator_init(&validator, &learner, held_out, error));
    TG_TRY(run_stages(&validator, begun, error));
    if (learner.hurried)
        tg_note(task->monitor, "the time allowed cut training short; more time may help accuracy");
    table = learner.census.table;
    learner.census.table = (tg_weight_table){0};
done:
    tg_validator_free(&validator);
    tg_learner_free(&learner); /* first, to make room for the archive's copy */
    if (status == TG_OK)
        status = tg_weight_table_store(&table, archive, error);
    tg_weight_table_free(&table);
    return status;
}

static tg_status open_table(const tg_archive *archive, const tg_opening *opening, void **state,
                            tg_error *error) {
    tg_weight_table table, *copy;
    TG_CHECK(tg_weight_table_open(archive, opening->classes, &table, error));
    TG_CHECK(TG_NEW(copy, 1, error));
    *copy = table;
    *state = copy;
    return TG_OK;
}

static tg_status score(void *state, const tg_text *texts, size_t count, int threads,
                       tg_scores scores, tg_error *error) {
    return tg_weight_table_score(state, texts, count, threads, scores, error);
}

static const tg_family linear = {fit, open_table, score, free, tg_linear_embedder};

#define WORDS_ONLY \
    "valid_share=0.2 cost=0.5 bigram_weight=0 subword_weight=0 lead_weight=0 class_weighting=0 "

const tg_method tg_linear_methods[] = {
    {"fast", &linear, "valid_share=0.2 min_count=5 window=10 neighbors=100"},
    {"tfidf", &linear, WORDS_ONLY "graph_weight=0"},
    {"sgc", &linear, WORDS_ONLY "graph_weight=1 neighbors=256"},
    {NULL},
};
