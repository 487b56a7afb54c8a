/* Scores of labelled texts from weights that were not fitted to them: the user's validation file if
 * there is one, and else stratified folds of the training texts. */
#pragma once

#include "method/linear/learner.h"

enum { TG_MOST_FOLDS = 10 };

typedef struct {
    tg_learner *learner;
    tg_sample whole;                 /* every labelled training text */
    size_t fold_count;               /* 0 if nothing is held out; a validation file is one fold */
    size_t start[TG_MOST_FOLDS + 1]; /* each fold's first place in `held_out` */
    tg_sample samples[TG_MOST_FOLDS];
    bool *masks; /* [1 + fold_count, labelled texts]: what the whole and each fold hold out */
    tg_held_out *held_out;
} tg_validator;

/* Allocates `held_out`. The validator must be freed even after a failure. */
TG_MUST_USE tg_status tg_validator_init(tg_validator *validator, tg_learner *learner,
                                        tg_held_out *held_out, tg_error *error);
void tg_validator_free(tg_validator *validator);

/* Fills `held_out` from the folds [first, last), keeping what it has from those before. With a
 * validation file this fits the table. */
TG_MUST_USE tg_status tg_validate(tg_validator *validator, tg_recipe recipe, size_t first,
                                  size_t last, tg_error *error);
