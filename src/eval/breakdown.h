/* What lies behind the scores: the texts in each cell of the confusion matrix, and how the chance
 * of being right varies with confidence. It grows with the texts, as a tally does not. */
#pragma once

#include "eval/metrics.h"

/* A text in a cell. The diagonal has each true label that was given, and the rest the confusions.
 */
typedef struct {
    int32_t truth, predicted;
    float probability; /* of `predicted` */
    size_t text;
} tg_case;

/* A text's likeliest label. */
typedef struct {
    float confidence;
    bool right;
} tg_verdict;

/* Starts zeroed. */
typedef struct {
    tg_case *cases;
    size_t case_count, case_capacity;
    tg_verdict *verdicts;
    size_t verdict_count, verdict_capacity;
} tg_breakdown;

/* A tally's observer, whose context is a breakdown. */
TG_MUST_USE tg_status tg_breakdown_add(void *context, const tg_outcome *outcome, tg_error *error);
/* Puts the cases of a cell together, and both those and the verdicts surest first. */
void tg_breakdown_sort(tg_breakdown *breakdown);
void tg_breakdown_free(tg_breakdown *breakdown);

/* Some verdicts. */
typedef struct {
    size_t count, right;
    double confidence; /* the mean for a bin; the lowest for a point of coverage */
} tg_stretch;

enum { TG_COVERAGE_POINTS = 200 };

/* The bins of the calibration error, least sure first. */
void tg_calibration_curve(const tg_breakdown *breakdown, tg_stretch bins[TG_CALIBRATION_BINS]);
/* The sorted verdicts that pass each of some falling thresholds. Returns how many points. */
size_t tg_coverage_curve(const tg_breakdown *breakdown, tg_stretch points[TG_COVERAGE_POINTS]);
