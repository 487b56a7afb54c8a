#include "eval/breakdown.h"

#include <string.h>

#include "base/memory.h"

tg_status tg_breakdown_add(void *context, const tg_outcome *outcome, tg_error *error) {
    tg_breakdown *b = context;
    TG_CHECK(TG_RESERVE(b->verdicts, b->verdict_capacity, b->verdict_count + 1, error));
    TG_CHECK(TG_RESERVE(b->cases, b->case_capacity, b->case_count + outcome->truth_count, error));
    b->verdicts[b->verdict_count++] = (tg_verdict){outcome->confidence, tg_first_is_right(outcome)};
    for (size_t i = 0; i < outcome->truth_count; i++) {
        int32_t taken_for = tg_taken_for(outcome, outcome->truth[i]);
        if (taken_for >= 0)
            b->cases[b->case_count++] = (tg_case){outcome->truth[i], taken_for,
                                                  outcome->probabilities[taken_for], outcome->text};
    }
    return TG_OK;
}

static int by_cell(const void *left, const void *right) {
    const tg_case *a = left, *b = right;
    if (a->truth != b->truth)
        return a->truth - b->truth;
    if (a->predicted != b->predicted)
        return a->predicted - b->predicted;
    if (a->probability != b->probability)
        return a->probability < b->probability ? 1 : -1;
    return a->text < b->text ? -1 : 1;
}

static int by_confidence(const void *left, const void *right) {
    float a = ((const tg_verdict *)left)->confidence, b = ((const tg_verdict *)right)->confidence;
    return (a < b) - (a > b);
}

void tg_breakdown_sort(tg_breakdown *breakdown) {
    if (!breakdown->verdict_count)
        return;
    qsort(breakdown->cases, breakdown->case_count, sizeof(tg_case), by_cell);
    qsort(breakdown->verdicts, breakdown->verdict_count, sizeof(tg_verdict), by_confidence);
}

void tg_breakdown_free(tg_breakdown *breakdown) {
    free(breakdown->cases);
    free(breakdown->verdicts);
}

void tg_calibration_curve(const tg_breakdown *breakdown, tg_stretch bins[TG_CALIBRATION_BINS]) {
    memset(bins, 0, TG_CALIBRATION_BINS * sizeof *bins);
    for (size_t i = 0; i < breakdown->verdict_count; i++) {
        tg_verdict verdict = breakdown->verdicts[i];
        tg_stretch *bin = &bins[tg_calibration_bin(verdict.confidence)];
        bin->count++;
        bin->right += verdict.right;
        bin->confidence += (verdict.confidence - bin->confidence) / (double)bin->count;
    }
}

/* No threshold parts equal confidences, so no point does. */
size_t tg_coverage_curve(const tg_breakdown *breakdown, tg_stretch points[TG_COVERAGE_POINTS]) {
    const tg_verdict *verdicts = breakdown->verdicts;
    size_t total = breakdown->verdict_count, right = 0, count = 0, step = 0;
    for (size_t taken = 1; taken <= total; taken++) {
        right += verdicts[taken - 1].right;
        bool tied = taken < total && verdicts[taken].confidence == verdicts[taken - 1].confidence;
        if (tied || taken * TG_COVERAGE_POINTS / total == step)
            continue;
        step = taken * TG_COVERAGE_POINTS / total;
        points[count++] = (tg_stretch){taken, right, verdicts[taken - 1].confidence};
    }
    return count;
}
