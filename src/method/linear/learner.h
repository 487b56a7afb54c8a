/* Fits one set of settings to one sample: each class against the rest, a block at a time. */
#pragma once

#include "method/linear/sample.h"
#include "method/method.h"

/* The settings that may differ from fit to fit. */
typedef struct {
    double cost, bigram_weight, lead_weight, class_weighting;
} tg_recipe;

typedef struct {
    const tg_task *task;
    tg_text *texts; /* the labelled, then the unlabelled; none from the user's validation file */
    size_t labeled;
    tg_census census;
    tg_design design;
    tg_svm svm;
    float *word_mass; /* [1 + words]: the sum of the squares of each word's values */
    const char *stage;
    double deadline; /* by omp_get_wtime; a fit that meets it cuts its passes short */
    bool hurried;    /* that has happened */
} tg_learner;

/* The learner must stay where it is, and be freed even after a failure. */
TG_MUST_USE tg_status tg_learner_init(tg_learner *learner, const tg_task *task, tg_error *error);
void tg_learner_free(tg_learner *learner);

/* Writes logits[held-out texts, classes], in the order of the texts. */
TG_MUST_USE tg_status tg_learn_scores(tg_learner *learner, const tg_sample *sample,
                                      tg_recipe recipe, float *logits, tg_error *error);
/* Fills the weights of census.table. */
TG_MUST_USE tg_status tg_learn_table(tg_learner *learner, const tg_sample *sample, tg_recipe recipe,
                                     tg_error *error);
