#include "method/linear/search.h"

#include <math.h>
#include <omp.h>
#include <stddef.h>

#include "base/memory.h"
#include "base/monitor.h"

/* Work is counted in matrix entries x units of classes, never in seconds, so that a busy
 * machine trains the same model as an idle one. */
enum {
    WORK_PER_TRIAL = 4000000, /* a trial fits as many folds as this allows, and at least one */
    MOST_WORK_TO_SEARCH = 30000000, /* with more data than this, the defaults are kept */
    FEWEST_TO_SEARCH = 300,         /* held-out texts; fewer would choose by chance */
    ENOUGH_TO_CALIBRATE = 3500,
    CLASSES_PER_UNIT = 16,
    TERMS_IN_LONG_TEXT = 64,
    SCORE_BINS = 400
};

/* A change must gain this / sqrt(held-out texts): about the standard error of the difference
 * between two similar models. */
static const double least_gain = 0.13;
/* From this score on, too few texts are wrong for a change to gain that much. */
static const double good_enough = 0.93;
static const double softness = 0.04; /* of the mean margin */
static const float bins_per_logit = 20;

/* A setting is multiplied by its first factor for as long as that helps, or else by its second. */
static const struct {
    const char *option;
    size_t offset;
    double factors[2]; /* 1 stands for none */
    int most_steps;
    bool long_texts_only;
} moves[] = {
    {"cost", offsetof(tg_recipe, cost), {0.3, 1}, 3},
    {"bigram_weight", offsetof(tg_recipe, bigram_weight), {1.6, 0.6}, 2},
    {"class_weighting", offsetof(tg_recipe, class_weighting), {1.6, 1}, 1},
    {"lead_weight", offsetof(tg_recipe, lead_weight), {0, 1}, 1, true},
};

/* By how much the right class leads the best of the others. */
static double margin_of(const tg_task *task, const tg_held_out *held_out, size_t i) {
    const float *logits = held_out->scores.logits + i * task->classes;
    size_t right = (size_t)*tg_list(&task->labels, held_out->index[i]);
    float rival = -INFINITY;
    for (size_t c = 0; c < task->classes; c++)
        if (c != right)
            rival = TG_MAX(rival, logits[c]);
    return logits[right] - rival;
}

/* Accuracy, with part marks for near ties: it is less noisy than the plain count. */
static double soft_accuracy(const tg_task *task, const tg_held_out *held_out) {
    double count = (double)held_out->count;
    double spread = 1e-9;
    double sum = 0;
    for (size_t i = 0; i < held_out->count; i++)
        spread += fabs(margin_of(task, held_out, i)) / count;
    for (size_t i = 0; i < held_out->count; i++)
        sum += 1 / (1 + exp(-margin_of(task, held_out, i) / (softness * spread)));
    return sum / count;
}

static size_t bin_of(float logit) {
    return (size_t)fminf(fmaxf(logit * bins_per_logit + SCORE_BINS / 2.F, 0), SCORE_BINS - 1);
}

/* Micro F1 at the best threshold. */
static double best_micro_f1(const tg_task *task, const tg_held_out *held_out) {
    size_t scored[SCORE_BINS] = {0};
    size_t right[SCORE_BINS] = {0};
    size_t labels = 0;
    for (size_t i = 0; i < held_out->count; i++) {
        const float *logits = held_out->scores.logits + i * task->classes;
        for (size_t c = 0; c < task->classes; c++)
            scored[bin_of(logits[c])]++;
        for (size_t k = 0; k < tg_list_size(&task->labels, held_out->index[i]); k++, labels++)
            right[bin_of(logits[tg_list(&task->labels, held_out->index[i])[k]])]++;
    }
    double best = 0;
    for (size_t bin = SCORE_BINS, predicted = 0, hits = 0; bin-- > 0;) {
        predicted += scored[bin];
        hits += right[bin];
        best = fmax(best, 2 * (double)hits / (double)TG_MAX(predicted + labels, 1U));
    }
    return best;
}

typedef struct {
    tg_validator *validator;
    size_t folds;
    tg_recipe best;
    double best_score;
    float *best_logits;   /* [held-out texts, classes] */
    double trial_seconds; /* of the latest trial */
} search;

static bool has_time(const search *state) {
    return omp_get_wtime() + state->trial_seconds < state->validator->learner->deadline;
}

static tg_status try_recipe(search *state, tg_recipe recipe, bool *better, tg_error *error) {
    const tg_task *task = state->validator->learner->task;
    const tg_held_out *held_out = state->validator->held_out;
    double begun = omp_get_wtime();
    TG_CHECK(tg_validate(state->validator, recipe, 0, state->folds, error));
    state->trial_seconds = omp_get_wtime() - begun;
    double score = (task->multi_label ? best_micro_f1 : soft_accuracy)(task, held_out);
    *better = score > state->best_score + least_gain / sqrt((double)held_out->count);
    if (*better) {
        state->best = recipe;
        state->best_score = score;
        memcpy(state->best_logits, held_out->scores.logits,
               held_out->count * task->classes * sizeof(float));
    }
    return TG_OK;
}

static double *setting(tg_recipe *recipe, size_t move) {
    return (double *)((char *)recipe + moves[move].offset);
}

static tg_status try_move(search *state, size_t move, tg_error *error) {
    double first = *setting(&state->best, move);
    for (int side = 0; side < 2 && *setting(&state->best, move) == first; side++) {
        bool better = moves[move].factors[side] != 1;
        for (int step = 0; better && step < moves[move].most_steps && has_time(state); step++) {
            tg_recipe recipe = state->best;
            *setting(&recipe, move) *= moves[move].factors[side];
            TG_CHECK(try_recipe(state, recipe, &better, error));
        }
    }
    return TG_OK;
}

static bool is_open(const tg_learner *learner, tg_recipe recipe, size_t move) {
    const tg_design *design = &learner->design;
    bool long_texts = tg_csr_entries(&design->terms.holders) >= TERMS_IN_LONG_TEXT * design->texts;
    return *setting(&recipe, move) > 0 && (long_texts || !moves[move].long_texts_only) &&
           !tg_options_given(learner->task->options, moves[move].option);
}

static size_t work_of_fit(const tg_learner *learner) {
    const tg_design *design = &learner->design;
    return (tg_csr_entries(&design->terms.holders) + tg_csr_entries(&design->parts.holders)) *
           TG_CEIL_DIV(learner->task->classes, CLASSES_PER_UNIT);
}

static size_t cheap_folds(const tg_validator *validator) {
    size_t folds = TG_MAX(WORK_PER_TRIAL / work_of_fit(validator->learner), 1U);
    return TG_MIN(folds, validator->fold_count);
}

static tg_status try_moves(search *state, tg_error *error) {
    for (size_t move = 0; move < TG_COUNT(moves) && has_time(state); move++) {
        if (!is_open(state->validator->learner, state->best, move))
            continue;
        bool better;
        if (isinf(state->best_score))
            TG_CHECK(try_recipe(state, state->best, &better, error));
        if (state->best_score < good_enough)
            TG_CHECK(try_move(state, move, error));
    }
    return TG_OK;
}

tg_status tg_search(tg_validator *validator, tg_recipe *recipe, size_t *scored, tg_error *error) {
    const tg_learner *learner = validator->learner;
    search state = {validator, cheap_folds(validator), *recipe, -INFINITY};
    size_t texts = validator->start[state.folds], scores = texts * learner->task->classes;
    *scored = 0;
    if (texts < FEWEST_TO_SEARCH || work_of_fit(learner) > MOST_WORK_TO_SEARCH)
        return TG_OK;
    TG_CHECK(TG_NEW(state.best_logits, scores, error));
    tg_status status = try_moves(&state, error);
    if (status == TG_OK && isfinite(state.best_score)) {
        *recipe = state.best;
        *scored = state.folds;
        memcpy(validator->held_out->scores.logits, state.best_logits, scores * sizeof(float));
        tg_note(learner->task->monitor,
                "chosen on %zu held-out texts: cost=%.3g bigram_weight=%.3g lead_weight=%.3g "
                "class_weighting=%.3g",
                texts, recipe->cost, recipe->bigram_weight, recipe->lead_weight,
                recipe->class_weighting);
    }
    free(state.best_logits);
    return status;
}

size_t tg_calibration_folds(const tg_validator *validator) {
    size_t folds = cheap_folds(validator);
    while (folds < validator->fold_count && validator->start[folds] < ENOUGH_TO_CALIBRATE)
        folds++;
    return folds;
}
