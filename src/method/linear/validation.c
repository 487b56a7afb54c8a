#include "method/linear/validation.h"

#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "method/kinship.h"
#include "method/linear/predict.h"
#include "text/corpus.h"

enum { LARGEST_FOLD = 20000 };

static size_t first_class(const tg_task *task, size_t text) {
    return (size_t)*tg_list(&task->labels, text);
}

/* Deals the groups out in turn to `hands` folds, class by class and in random order within a
 * class, and sets fold[eldest text]. The only text of a class is never held out, since no fit
 * without it could get it right. */
static tg_status deal_groups(tg_validator *validator, size_t hands, const size_t *eldest,
                             size_t *fold, tg_error *error) {
    const tg_task *task = validator->learner->task;
    size_t texts = validator->learner->labeled;
    tg_status status;
    size_t *order = NULL;
    size_t *turn = NULL; /* [classes + 1] */
    TG_TRY(TG_NEW(order, texts, error));
    TG_TRY(TG_NEW(turn, task->classes + 1, error));
    size_t dealt = 0;
    for (size_t i = 0; i < texts; i++) {
        size_t c = first_class(task, i);
        fold[i] = SIZE_MAX;
        if (eldest[i] == i && validator->whole.class_sizes[c] > 1) {
            order[dealt++] = i;
            turn[c + 1]++;
        }
    }
    for (size_t c = 0; c < task->classes; c++)
        turn[c + 1] += turn[c];
    tg_random random = tg_random_stream((uint64_t)task->options->seed, 0);
    tg_shuffle(&random, order, dealt);
    for (size_t i = 0; i < dealt; i++)
        fold[order[i]] = turn[first_class(task, order[i])]++ % hands;
    validator->fold_count = TG_MIN(TG_MIN(hands, dealt), (size_t)TG_MOST_FOLDS);
done:
    free(order);
    free(turn);
    return status;
}

static tg_status make_folds(tg_validator *validator, size_t hands, tg_error *error) {
    size_t texts = validator->learner->labeled;
    tg_status status;
    size_t *eldest = NULL;
    size_t *fold = NULL;
    TG_TRY(TG_NEW(eldest, texts, error));
    TG_TRY(TG_NEW(fold, texts, error));
    const tg_design *design = &validator->learner->design;
    TG_TRY(tg_group_near_copies(&design->terms.shared, &design->terms.holders, eldest, error));
    TG_TRY(deal_groups(validator, hands, eldest, fold, error));
    for (size_t i = 0; i < texts; i++)
        if (fold[eldest[i]] < validator->fold_count) {
            validator->masks[(1 + fold[eldest[i]]) * texts + i] = true;
            validator->start[1 + fold[eldest[i]]]++;
        }
    for (size_t f = 0; f < validator->fold_count; f++)
        validator->start[f + 1] += validator->start[f];
done:
    free(eldest);
    free(fold);
    return status;
}

tg_status tg_validator_init(tg_validator *validator, tg_learner *learner, tg_held_out *held_out,
                            tg_error *error) {
    const tg_task *task = learner->task;
    double share = task->options->valid_share;
    size_t texts = learner->labeled;
    *validator = (tg_validator){.learner = learner, .held_out = held_out};
    TG_CHECK(TG_NEW(validator->masks, (1 + TG_MOST_FOLDS) * texts, error));
    TG_CHECK(tg_sample_new(&task->labels, task->classes, validator->masks, &learner->svm,
                           &validator->whole, error));
    if (task->valid_given) {
        validator->fold_count = task->valid_count > 0;
        validator->start[1] = task->valid_count;
    } else if (share > 0) {
        size_t hands = (size_t)lround(fmin(1 / share, (double)texts));
        TG_CHECK(make_folds(validator, TG_MAX(hands, TG_CEIL_DIV(texts, LARGEST_FOLD)), error));
    }
    size_t most = validator->start[validator->fold_count];
    TG_CHECK(TG_NEW(held_out->index, most, error));
    TG_CHECK(TG_NEW(held_out->scores.known, most, error));
    return TG_NEW(held_out->scores.logits, most * task->classes, error);
}

void tg_validator_free(tg_validator *validator) {
    tg_sample_free(&validator->whole);
    for (size_t fold = 0; fold < TG_MOST_FOLDS; fold++)
        tg_sample_free(&validator->samples[fold]);
    free(validator->masks);
}

/* The table holds the words of every fold, so a word is known if a text outside this one has it. */
static float known_share(const tg_learner *learner, const bool *held_out, size_t text) {
    const tg_csr *terms = &learner->design.terms.shared;
    const tg_csr *holders = &learner->design.terms.holders;
    tg_coverage coverage = {0};
    for (size_t e = terms->start[text] + 1; e < terms->start[text + 1]; e++) {
        size_t row = (size_t)terms->column[e];
        if (row >= learner->census.pair_start)
            break;
        size_t at = holders->start[row];
        while (at < holders->start[row + 1] && held_out[holders->column[at]])
            at++;
        tg_text word = tg_census_word(&learner->census, row);
        tg_coverage_add(&coverage, !tg_is_punctuation(word), at < holders->start[row + 1]);
    }
    return tg_known_share(coverage);
}

static tg_status prepare_fold(tg_validator *validator, size_t fold, tg_error *error) {
    tg_learner *learner = validator->learner;
    const bool *mask = validator->masks + (1 + fold) * learner->labeled;
    tg_held_out *held_out = validator->held_out;
    size_t place = validator->start[fold];
    for (size_t i = 0; i < learner->labeled; i++)
        if (mask[i])
            held_out->index[place++] = i;
#pragma omp parallel for num_threads(learner->task->threads) schedule(dynamic, 64)
    for (size_t i = validator->start[fold]; i < place; i++)
        held_out->scores.known[i] = known_share(learner, mask, held_out->index[i]);
    return tg_sample_new(&learner->task->labels, learner->task->classes, mask, &learner->svm,
                         &validator->samples[fold], error);
}

static tg_status score_validation_file(tg_validator *validator, tg_recipe recipe, tg_error *error) {
    tg_learner *learner = validator->learner;
    const tg_task *task = learner->task;
    for (size_t i = 0; i < task->valid_count; i++)
        validator->held_out->index[i] = task->train_count + i;
    TG_CHECK(tg_learn_table(learner, &validator->whole, recipe, error));
    return tg_weight_table_score(&learner->census.table, task->texts + task->train_count,
                                 task->valid_count, task->threads, validator->held_out->scores,
                                 error);
}

tg_status tg_validate(tg_validator *validator, tg_recipe recipe, size_t first, size_t last,
                      tg_error *error) {
    tg_learner *learner = validator->learner;
    tg_held_out *held_out = validator->held_out;
    held_out->count = validator->start[last];
    if (learner->task->valid_given)
        return score_validation_file(validator, recipe, error);
    for (size_t fold = first; fold < last; fold++) {
        if (!validator->samples[fold].divergence)
            TG_CHECK(prepare_fold(validator, fold, error));
        float *logits = held_out->scores.logits + validator->start[fold] * learner->task->classes;
        TG_CHECK(tg_learn_scores(learner, &validator->samples[fold], recipe, logits, error));
    }
    return TG_OK;
}
