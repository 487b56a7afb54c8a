#include "eval/metrics.h"

#include <math.h>

#include "base/memory.h"

bool tg_first_is_right(const tg_outcome *outcome) {
    return tg_contains(outcome->truth, outcome->truth_count, outcome->predicted[0]);
}

int32_t tg_taken_for(const tg_outcome *outcome, int32_t label) {
    if (tg_contains(outcome->predicted, outcome->predicted_count, label))
        return label;
    return tg_first_is_right(outcome) ? -1 : outcome->predicted[0];
}

tg_status tg_tally_init(tg_tally *tally, size_t classes, tg_error *error) {
    *tally = (tg_tally){.classes = classes};
    TG_CHECK(TG_NEW(tally->predicted, classes, error));
    return TG_NEW(tally->per_class, classes, error);
}

void tg_tally_free(tg_tally *tally) {
    free(tally->per_class);
    free(tally->predicted);
    free(tally->confusions);
    *tally = (tg_tally){0};
}

static void add_counts(tg_counts *total, tg_counts counts) {
    total->right += counts.right;
    total->predicted += counts.predicted;
    total->support += counts.support;
}

static tg_status add_confusions(tg_tally *tally, const tg_outcome *outcome, tg_error *error) {
    TG_CHECK(TG_RESERVE(tally->confusions, tally->confusion_capacity,
                        tally->confusion_count + outcome->truth_count, error));
    for (size_t i = 0; i < outcome->truth_count; i++) {
        int32_t truth = outcome->truth[i], taken_for = tg_taken_for(outcome, truth);
        if (taken_for >= 0 && taken_for != truth)
            tally->confusions[tally->confusion_count++] = (tg_confusion){truth, taken_for, 1};
    }
    return TG_OK;
}

static tg_status add_outcome(tg_tally *tally, const tg_outcome *outcome, tg_error *error) {
    tg_counts counts = {0, outcome->predicted_count, outcome->truth_count};
    for (size_t i = 0; i < outcome->truth_count; i++)
        tally->per_class[outcome->truth[i]].support++;
    for (size_t i = 0; i < outcome->predicted_count; i++) {
        bool right = tg_contains(outcome->truth, outcome->truth_count, outcome->predicted[i]);
        add_counts(&tally->per_class[outcome->predicted[i]], (tg_counts){right, 1, 0});
        counts.right += right;
    }
    tally->documents++;
    tally->exact += counts.right == counts.predicted && counts.right == counts.support;
    add_counts(&tally->all, counts);
    if (outcome->answered) {
        tally->answered++;
        add_counts(&tally->in_answers, counts);
    }

    tally->excess_confidence[tg_calibration_bin(outcome->confidence)] +=
        (double)outcome->confidence - tg_first_is_right(outcome);
    if (tally->observe)
        TG_CHECK(tally->observe(tally->observer, outcome, error));
    return add_confusions(tally, outcome, error);
}

tg_status tg_tally_add(tg_tally *tally, tg_lists truth, const tg_prediction *predictions,
                       const float *probabilities, size_t width, tg_error *error) {
    for (size_t i = 0; i < truth.count; i++) {
        tg_outcome outcome = {.text = tally->documents + tally->unlabeled,
                              .predicted = tally->predicted,
                              .predicted_count = (size_t)predictions[i].label_count,
                              .truth = tg_list(&truth, i),
                              .truth_count = tg_list_size(&truth, i),
                              .probabilities = probabilities + i * width,
                              .confidence = predictions[i].confidence,
                              .answered = predictions[i].abstention == TG_ANSWERED};
        tally->unlabeled += !outcome.truth_count;
        if (!outcome.truth_count)
            continue;
        tg_top_classes(outcome.probabilities, width, outcome.predicted_count, tally->predicted);
        TG_CHECK(add_outcome(tally, &outcome, error));
    }
    return TG_OK;
}

static int by_classes(const void *left, const void *right) {
    const tg_confusion *a = left, *b = right;
    return a->truth != b->truth ? a->truth - b->truth : a->predicted - b->predicted;
}

static int commonest_first(const void *left, const void *right) {
    const tg_confusion *a = left, *b = right;
    if (a->count == b->count)
        return by_classes(a, b);
    return a->count > b->count ? -1 : 1;
}

void tg_tally_rank_confusions(tg_tally *tally) {
    tg_confusion *confusions = tally->confusions;
    if (!tally->confusion_count)
        return;
    qsort(confusions, tally->confusion_count, sizeof *confusions, by_classes);
    size_t distinct = 1;
    for (size_t i = 1; i < tally->confusion_count; i++) {
        if (by_classes(&confusions[distinct - 1], &confusions[i]) == 0)
            confusions[distinct - 1].count += confusions[i].count;
        else
            confusions[distinct++] = confusions[i];
    }
    tally->confusion_count = distinct;
    qsort(confusions, distinct, sizeof *confusions, commonest_first);
}

double tg_ratio(size_t part, size_t whole) {
    return whole ? (double)part / (double)whole : 0;
}

double tg_precision(tg_counts counts) {
    return tg_ratio(counts.right, counts.predicted);
}

double tg_recall(tg_counts counts) {
    return tg_ratio(counts.right, counts.support);
}

double tg_f1(tg_counts counts) {
    return tg_ratio(2 * counts.right, counts.predicted + counts.support);
}

double tg_macro_f1(const tg_tally *tally) {
    double total = 0;
    size_t present = 0;
    for (size_t c = 0; c < tally->classes; c++) {
        total += tg_f1(tally->per_class[c]);
        present += tally->per_class[c].predicted || tally->per_class[c].support;
    }
    return total * tg_ratio(1, present);
}

size_t tg_calibration_bin(float confidence) {
    return TG_MIN((size_t)((double)confidence * TG_CALIBRATION_BINS), TG_CALIBRATION_BINS - 1U);
}

double tg_calibration_error(const tg_tally *tally) {
    double total = 0;
    for (size_t bin = 0; bin < TG_CALIBRATION_BINS; bin++)
        total += fabs(tally->excess_confidence[bin]);
    return total * tg_ratio(1, tally->documents);
}

double tg_wilson_bound(double proportion, size_t trials, double z) {
    double n = (double)trials, k = proportion * n;
    double spread = z * sqrt(k * (1 - proportion) + z * z / 4);
    return fmin(1, fmax(0, (k + z * z / 2 + spread) / (n + z * z)));
}
