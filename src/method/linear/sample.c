#include "method/linear/sample.h"

#include <math.h>

#include "base/memory.h"
#include "base/quick_math.h"

enum { FEATURES_PER_TASK = 256 };

/* p(class | feature) is smoothed with this many texts that follow the prior. */
static float prior_texts(const tg_sample *sample) {
    return sqrtf((float)sample->classes / 2);
}

void tg_sample_mark(const tg_sample *sample, size_t first, const tg_per_lane *member,
                    const tg_per_lane *other, const tg_svm *svm) {
    static const tg_per_lane zeros;
#pragma omp parallel for num_threads(svm->threads)
    for (size_t i = 0; i < svm->design->texts; i++) {
        float *target = svm->target + i * svm->width;
        memcpy(target, sample->held_out[i] ? &zeros : other, svm->width * sizeof *target);
        for (size_t k = 0; !sample->held_out[i] && k < tg_list_size(sample->labels, i); k++) {
            size_t lane = (size_t)tg_list(sample->labels, i)[k] - first;
            if (lane < svm->width)
                target[lane] = member->lane[lane];
        }
    }
}

/* Counts the classes, and sets prior[classes] to each one's share of the terms. */
static void count_classes(tg_sample *sample, const tg_design *design, double *prior) {
    double total = 0;
    for (size_t i = 0; i < design->texts; i++) {
        if (sample->held_out[i])
            continue;
        sample->count++;
        double size = (double)design->term_counts[i];
        for (size_t k = 0; k < tg_list_size(sample->labels, i); k++) {
            sample->class_sizes[tg_list(sample->labels, i)[k]]++;
            prior[tg_list(sample->labels, i)[k]] += size;
            total += size;
        }
    }
    for (size_t c = 0; c < sample->classes; c++)
        prior[c] /= fmax(total, 1);
}

static TG_INLINE float class_share(float count, float added) {
    return (count + added) * tg_quick_log(1 + count * (1 / added));
}

/* With n the count of a class, q its prior, a = prior_texts and N the sum of n over the classes,
 *
 *     KL = (the sum of (n + a q) log(1 + n / (a q))) / (N + a) - log(1 + N / a),
 *
 * in which a class with n = 0 adds nothing. This adds a block's classes to that sum and to N, for
 * some features. `smoothing` is a q. */
TG_VECTORIZED static void add_counts(tg_lanes counts, size_t features, const tg_per_lane *smoothing,
                                     float *divergence, float *totals) {
    size_t twins = counts.width / 2;
    const tg_twin *both = (const tg_twin *)counts.numbers;
    for (size_t t = 0; t < twins; t++) {
        tg_twin column[FEATURES_PER_TASK];
        for (size_t f = 0; f < features; f++)
            column[f] = both[f * twins + t];
        float first_added = smoothing->lane[2 * t], second_added = smoothing->lane[2 * t + 1];
#pragma omp simd
        for (size_t f = 0; f < features; f++) {
            float first = tg_first_lane(column[f]), second = tg_second_lane(column[f]);
            divergence[f] += class_share(first, first_added) + class_share(second, second_added);
            totals[f] += first + second;
        }
    }
}

static void add_features(tg_lanes counts, size_t features, const tg_per_lane *smoothing,
                         float *divergence, float *totals, int threads) {
#pragma omp parallel for num_threads(threads)
    for (size_t f = 0; f < features; f += FEATURES_PER_TASK)
        add_counts(tg_lanes_from(counts, f), TG_MIN(features - f, (size_t)FEATURES_PER_TASK),
                   smoothing, divergence + f, totals + f);
}

static void add_classes(tg_sample *sample, const tg_svm *svm, size_t first, const double *prior,
                        float *totals) {
    const tg_design *design = svm->design;
    tg_per_lane ones = {0}, smoothing = {0};
    for (size_t l = 0; l < svm->width; l++) {
        ones.lane[l] = 1;
        double share = first + l < sample->classes ? prior[first + l] : 0;
        smoothing.lane[l] = share > 0 ? prior_texts(sample) * (float)share : 1; /* no n, then */
    }
    tg_sample_mark(sample, first, &ones, &(tg_per_lane){0}, svm);
    tg_lanes_round(svm->target, design->texts, svm->by_text, svm->threads);
    tg_sum_holders(design, svm->by_text, svm->scratch, svm->threads);
    size_t pairs = design->first_pair;
    add_features(svm->scratch.parts, pairs, &smoothing, sample->divergence, totals, svm->threads);
    add_features(tg_lanes_from(svm->scratch.terms, design->first_neighbor),
                 design->features - pairs, &smoothing, sample->divergence + pairs, totals + pairs,
                 svm->threads);
}

tg_status tg_sample_new(const tg_lists *labels, size_t classes, const bool *held_out, tg_svm *svm,
                        tg_sample *out, tg_error *error) {
    size_t features = svm->design->features;
    tg_status status;
    tg_sample sample = {labels, classes, held_out};
    double *prior = NULL;
    float *totals = NULL;
    TG_TRY(TG_NEW(sample.class_sizes, classes, error));
    TG_TRY(TG_NEW(sample.divergence, features, error));
    TG_TRY(TG_NEW(prior, classes, error));
    TG_TRY(TG_NEW(totals, features, error));
    count_classes(&sample, svm->design, prior);
    for (size_t first = 0; first < classes; first += svm->width)
        add_classes(&sample, svm, first, prior, totals);
    float added = prior_texts(&sample);
#pragma omp parallel for simd num_threads(svm->threads)
    for (size_t f = 0; f < features; f++) {
        float divergence =
            sample.divergence[f] / (totals[f] + added) - tg_quick_log(1 + totals[f] / added);
        sample.divergence[f] = TG_MAX(divergence, 0);
    }
    *out = sample;
done:
    if (status != TG_OK)
        tg_sample_free(&sample);
    free(prior);
    free(totals);
    return status;
}

void tg_sample_free(tg_sample *sample) {
    free(sample->class_sizes);
    free(sample->divergence);
    *sample = (tg_sample){0};
}
