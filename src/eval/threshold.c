#include "eval/threshold.h"

#include <math.h>

#include "base/memory.h"
#include "eval/probability.h"

enum { STEPS = 100 };

/* The lowest passing threshold is picked from many, which flatters its precision. So the target
 * must be met with this many standard errors to spare. */
static const double MARGIN = 1.28;

/* Later texts are harder than held-out ones, which share their authors and topics with training. So
 * a label of probability p counts 1 + DRIFT * (1 - p) times: a toss-up, three times. */
static const double DRIFT = 4;

static tg_prediction decide(const tg_scored *scored, size_t text, tg_thresholds thresholds) {
    const float *row = scored->scores + text * scored->classes;
    return tg_decide(thresholds, row, scored->classes, tg_largest(row, scored->classes),
                     scored->known[text]);
}

tg_status tg_tally_scored(tg_tally *tally, const tg_scored *scored, tg_thresholds thresholds,
                          tg_error *error) {
    for (size_t i = 0; i < scored->count; i++) {
        tg_prediction prediction = decide(scored, i, thresholds);
        TG_CHECK(tg_tally_add(tally, tg_lists_slice(&scored->truth, i, 1), &prediction,
                              scored->scores + i * scored->classes, scored->classes, error));
    }
    return TG_OK;
}

/* With calibrated probabilities the best threshold is half the best F1, so never above 1/2. */
float tg_choose_label_threshold(const tg_scored *scored) {
    tg_counts from_step[STEPS / 2 + 1] = {{0}}, total = {0};
    for (size_t i = 0; i < scored->count; i++) {
        const float *row = scored->scores + i * scored->classes;
        float largest = tg_largest(row, scored->classes);
        total.support += tg_list_size(&scored->truth, i);
        for (size_t c = 0; c < scored->classes; c++) {
            size_t step =
                row[c] == largest || row[c] >= 0.5F ? STEPS / 2 : (size_t)(row[c] * STEPS);
            from_step[step].predicted++;
            from_step[step].right += tg_has_label(&scored->truth, i, c);
        }
    }
    size_t best_step = STEPS / 2;
    double best_f1 = 0;
    for (size_t step = STEPS / 2; step > 0; step--) {
        total.predicted += from_step[step].predicted;
        total.right += from_step[step].right;
        if (tg_f1(total) > best_f1) {
            best_f1 = tg_f1(total);
            best_step = step;
        }
    }
    return (float)best_step / STEPS;
}

typedef struct {
    float probability;
    bool right;
} given_label;

typedef struct {
    given_label *items;
    size_t count, capacity;
} given_labels;

static tg_status list_given_labels(const tg_scored *scored, float label_threshold,
                                   given_labels *given, tg_error *error) {
    for (size_t i = 0; i < scored->count; i++) {
        if (!(scored->known[i] > 0))
            continue;
        const float *row = scored->scores + i * scored->classes;
        size_t likeliest = (size_t)decide(scored, i, (tg_thresholds){0, TG_NEVER}).label;
        for (size_t c = 0; c < scored->classes; c++) {
            if (c != likeliest && row[c] < label_threshold)
                continue;
            TG_CHECK(TG_RESERVE(given->items, given->capacity, given->count + 1, error));
            given->items[given->count++] =
                (given_label){row[c], tg_has_label(&scored->truth, i, c)};
        }
    }
    return TG_OK;
}

static int surest_first(const void *left, const void *right) {
    const given_label *a = left, *b = right;
    return (a->probability < b->probability) - (a->probability > b->probability);
}

static float lowest_passing(const given_labels *given, double target, double *reachable) {
    float lowest = TG_NEVER;
    double right = 0, total = 0;
    *reachable = 0;
    for (size_t i = 0; i < given->count; i++) {
        const given_label *label = &given->items[i];
        double weight = 1 + DRIFT * (1 - label->probability);
        right += weight * label->right;
        total += weight;
        if (i + 1 < given->count && label[1].probability == label->probability)
            continue;
        double precision = tg_wilson_bound(right / total, i + 1, -MARGIN);
        *reachable = fmax(*reachable, precision);
        if (precision >= target)
            lowest = label->probability;
    }
    return lowest;
}

tg_status tg_meet_precision(const tg_scored *scored, double target, tg_thresholds *thresholds,
                            double *reachable, tg_error *error) {
    given_labels given = {0};
    tg_status status = list_given_labels(scored, thresholds->label, &given, error);
    if (status == TG_OK) {
        if (given.count)
            qsort(given.items, given.count, sizeof *given.items, surest_first);
        thresholds->answer = lowest_passing(&given, target, reachable);
        thresholds->label = fmaxf(thresholds->label, thresholds->answer);
    }
    free(given.items);
    return status;
}
