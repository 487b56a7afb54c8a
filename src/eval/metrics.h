/* Scores of predictions against true labels, counted a batch at a time. */
#pragma once

#include "base/error.h"
#include "base/lists.h"

enum { TG_CALIBRATION_BINS = 15 };

typedef struct {
    size_t right, predicted, support;
} tg_counts;

typedef struct {
    int32_t truth, predicted;
    size_t count;
} tg_confusion;

/* What was said of one labelled text. */
typedef struct {
    size_t text;              /* its number among all that the tally has been given */
    const int32_t *predicted; /* the likeliest first */
    size_t predicted_count;
    const int32_t *truth;
    size_t truth_count;
    const float *probabilities;
    float confidence; /* in predicted[0] */
    bool answered;
} tg_outcome;

bool tg_first_is_right(const tg_outcome *outcome);
/* What a true label was taken for: itself if it was given, or else the likeliest label if that is
 * wrong. -1 if it was only missed. */
int32_t tg_taken_for(const tg_outcome *outcome, int32_t label);

typedef struct {
    size_t classes, documents;
    size_t unlabeled;
    size_t exact;         /* texts with every label right */
    size_t answered;      /* texts on which the model did not abstain */
    tg_counts *per_class; /* [classes] */
    tg_counts all, in_answers;
    double excess_confidence[TG_CALIBRATION_BINS]; /* sum of confidence - correctness */
    int32_t *predicted;                            /* [classes]: scratch */
    tg_confusion *confusions;
    size_t confusion_count, confusion_capacity;
    /* If set, it is shown each outcome. */
    tg_status (*observe)(void *observer, const tg_outcome *outcome, tg_error *error);
    void *observer;
} tg_tally;

TG_MUST_USE tg_status tg_tally_init(tg_tally *tally, size_t classes, tg_error *error);
/* Counts the texts that have a true label, given their predictions and their probabilities
 * [truth.count, width]. True labels from `width` on are classes that the model does not have. */
TG_MUST_USE tg_status tg_tally_add(tg_tally *tally, tg_lists truth,
                                   const tg_prediction *predictions, const float *probabilities,
                                   size_t width, tg_error *error);
/* Merges equal confusions and puts the commonest first. */
void tg_tally_rank_confusions(tg_tally *tally);
void tg_tally_free(tg_tally *tally);

static inline bool tg_contains(const int32_t *labels, size_t count, int32_t label) {
    for (size_t i = 0; i < count; i++)
        if (labels[i] == label)
            return true;
    return false;
}

static inline bool tg_has_label(const tg_lists *truth, size_t text, size_t label) {
    return tg_contains(tg_list(truth, text), tg_list_size(truth, text), (int32_t)label);
}

/* Every score is 0 where its denominator is. */
double tg_ratio(size_t part, size_t whole);
double tg_precision(tg_counts counts);
double tg_recall(tg_counts counts);
double tg_f1(tg_counts counts);
/* The mean over the classes that occur among the true or the predicted labels. */
double tg_macro_f1(const tg_tally *tally);
size_t tg_calibration_bin(float confidence);
/* The gap between confidence and accuracy, averaged over bins of equal width. */
double tg_calibration_error(const tg_tally *tally);

/* An end of Wilson's interval for a proportion: z = -1.96 and 1.96 give the 95% interval. */
double tg_wilson_bound(double proportion, size_t trials, double z);
