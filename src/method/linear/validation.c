#include "method/linear/validation.h"

#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "method/kinship.h"
#include "method/linear/predict.h"
#include "text/corpus.h"

enum { LARGEST_FOLD = 20000 };

/* A text's first class, or `classes` if it has none. */
static size_t stratum_of(const tg_task *task, size_t text) {
    return tg_list_size(&task->labels, text) ? (size_t)*tg_list(&task->labels, text)
                                             : task->classes;
}

/* Deals the groups out in turn to `hands` folds, class by class and in random order within a
 * class, and sets fold[eldest text]. The only text of a class is never held out, since no fit
 * without it could get it right. */
static tg_status deal_groups(tg_validation *validation, size_t hands, const size_t *eldest,
                             size_t *fold, tg_error *error) {
    const tg_task *task = validation->learner->task;
    size_t texts = validation->learner->labeled;
    tg_status status;
    size_t *order = NULL;
    size_t *turn = NULL; /* [strata + 1] */
    TG_TRY(TG_NEW(order, texts, error));
    TG_TRY(TG_NEW(turn, task->classes + 2, error));
    size_t dealt = 0;
    for (size_t i = 0; i < texts; i++) {
        size_t stratum = stratum_of(task, i);
        fold[i] = SIZE_MAX;
        if (eldest[i] == i &&
            (stratum == task->classes || validation->whole.class_sizes[stratum] > 1)) {
            order[dealt++] = i;
            turn[stratum + 1]++;
        }
    }
    for (size_t stratum = 0; stratum < task->classes; stratum++)
        turn[stratum + 1] += turn[stratum];
    tg_random random = tg_random_stream((uint64_t)task->options->seed, 0);
    tg_shuffle(&random, order, dealt);
    for (size_t i = 0; i < dealt; i++)
        fold[order[i]] = turn[stratum_of(task, order[i])]++ % hands;
    validation->fold_count = TG_MIN(TG_MIN(hands, dealt), (size_t)TG_MOST_FOLDS);
done:
    free(order);
    free(turn);
    return status;
}

static tg_status make_folds(tg_validation *validation, size_t hands, tg_error *error) {
    size_t texts = validation->learner->labeled;
    tg_status status;
    size_t *eldest = NULL;
    size_t *fold = NULL;
    TG_TRY(TG_NEW(eldest, texts, error));
    TG_TRY(TG_NEW(fold, texts, error));
    const tg_design *design = &validation->learner->design;
    TG_TRY(tg_group_near_copies(&design->terms.shared, &design->terms.holders, eldest, error));
    TG_TRY(deal_groups(validation, hands, eldest, fold, error));
    for (size_t i = 0; i < texts; i++)
        if (fold[eldest[i]] < validation->fold_count) {
            validation->masks[(1 + fold[eldest[i]]) * texts + i] = true;
            validation->start[1 + fold[eldest[i]]]++;
        }
    for (size_t f = 0; f < validation->fold_count; f++)
        validation->start[f + 1] += validation->start[f];
done:
    free(eldest);
    free(fold);
    return status;
}

tg_status tg_validation_init(tg_validation *validation, tg_learner *learner, tg_held_out *held_out,
                             tg_error *error) {
    const tg_task *task = learner->task;
    double share = task->options->valid_share;
    size_t texts = learner->labeled;
    *validation = (tg_validation){.learner = learner, .held_out = held_out};
    TG_CHECK(TG_NEW(validation->masks, (1 + TG_MOST_FOLDS) * texts, error));
    TG_CHECK(tg_sample_new(&task->labels, task->classes, validation->masks, &learner->svm,
                           &validation->whole, error));
    if (task->valid_given) {
        validation->fold_count = task->valid_count > 0;
        validation->start[1] = task->valid_count;
    } else if (share > 0) {
        size_t hands = (size_t)lround(fmin(1 / share, (double)texts));
        TG_CHECK(make_folds(validation, TG_MAX(hands, TG_CEIL_DIV(texts, LARGEST_FOLD)), error));
    }
    size_t most = validation->start[validation->fold_count];
    TG_CHECK(TG_NEW(held_out->index, most, error));
    TG_CHECK(TG_NEW(held_out->scores.known, most, error));
    return TG_NEW(held_out->scores.logits, most * task->classes, error);
}

void tg_validation_free(tg_validation *validation) {
    tg_sample_free(&validation->whole);
    for (size_t fold = 0; fold < TG_MOST_FOLDS; fold++)
        tg_sample_free(&validation->samples[fold]);
    free(validation->masks);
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

static tg_status prepare_fold(tg_validation *validation, size_t fold, tg_error *error) {
    tg_learner *learner = validation->learner;
    const bool *mask = validation->masks + (1 + fold) * learner->labeled;
    tg_held_out *held_out = validation->held_out;
    size_t place = validation->start[fold];
    for (size_t i = 0; i < learner->labeled; i++)
        if (mask[i])
            held_out->index[place++] = i;
#pragma omp parallel for num_threads(learner->task->threads) schedule(dynamic, 64)
    for (size_t i = validation->start[fold]; i < place; i++)
        held_out->scores.known[i] = known_share(learner, mask, held_out->index[i]);
    return tg_sample_new(&learner->task->labels, learner->task->classes, mask, &learner->svm,
                         &validation->samples[fold], error);
}

static tg_status score_validation_file(tg_validation *validation, tg_recipe recipe,
                                       tg_error *error) {
    tg_learner *learner = validation->learner;
    const tg_task *task = learner->task;
    for (size_t i = 0; i < task->valid_count; i++)
        validation->held_out->index[i] = task->train_count + i;
    TG_CHECK(tg_learn_table(learner, &validation->whole, recipe, error));
    return tg_weight_table_score(&learner->census.table, task->texts + task->train_count,
                                 task->valid_count, task->threads, validation->held_out->scores,
                                 error);
}

tg_status tg_validate(tg_validation *validation, tg_recipe recipe, size_t first, size_t last,
                      tg_error *error) {
    tg_learner *learner = validation->learner;
    tg_held_out *held_out = validation->held_out;
    held_out->count = validation->start[last];
    if (learner->task->valid_given)
        return score_validation_file(validation, recipe, error);
    for (size_t fold = first; fold < last; fold++) {
        if (!validation->samples[fold].divergence)
            TG_CHECK(prepare_fold(validation, fold, error));
        float *logits = held_out->scores.logits + validation->start[fold] * learner->task->classes;
        TG_CHECK(tg_learn_scores(learner, &validation->samples[fold], recipe, logits, error));
    }
    return TG_OK;
}
