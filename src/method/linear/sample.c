#include "method/linear/sample.h"

#include <math.h>

#include "base/memory.h"

/* p(class | feature) is smoothed with this many texts that follow the prior. */
static float prior_texts(const tg_sample *sample) {
    return sqrtf((float)sample->classes / 2);
}

void tg_sample_mark(const tg_sample *sample, size_t texts, size_t first, const tg_lanes *member,
                    const tg_lanes *other, tg_lanes *out) {
    for (size_t i = 0; i < texts; i++) {
        out[i] = sample->held_out[i] ? (tg_lanes){0} : *other;
        for (size_t k = 0; !sample->held_out[i] && k < tg_list_size(sample->labels, i); k++) {
            size_t lane = (size_t)tg_list(sample->labels, i)[k] - first;
            if (lane < TG_LANES)
                out[i].lane[lane] = member->lane[lane];
        }
    }
}

/* Counts the classes, and sets prior[classes] to each one's share of the terms. */
static void count_classes(tg_sample *sample, const tg_csr *terms, double *prior) {
    double total = 0;
    for (size_t i = 0; i < terms->rows; i++) {
        if (sample->held_out[i])
            continue;
        sample->count++;
        double size = (double)(terms->start[i + 1] - terms->start[i]);
        for (size_t k = 0; k < tg_list_size(sample->labels, i); k++) {
            sample->class_sizes[tg_list(sample->labels, i)[k]]++;
            prior[tg_list(sample->labels, i)[k]] += size;
            total += size;
        }
    }
    for (size_t c = 0; c < sample->classes; c++)
        prior[c] /= fmax(total, 1);
}

/* With n the count of a class, q its prior, a = prior_texts and N the sum of n over the classes,
 *
 *     KL = (the sum of (n + a q) log(1 + n / (a q))) / (N + a) - log(1 + N / a),
 *
 * in which a class with n = 0 adds nothing. This adds sixteen classes to that sum and to N. */
static void add_classes(tg_sample *sample, tg_svm *svm, size_t first, const double *prior,
                        float *totals) {
    const tg_design *design = svm->design;
    tg_lanes ones;
    for (int l = 0; l < TG_LANES; l++)
        ones.lane[l] = 1;
    tg_sample_mark(sample, design->terms.rows, first, &ones, &(tg_lanes){0}, svm->target);
    tg_design_count(design, svm->target, svm->weights, svm->threads);
    float added = prior_texts(sample);
    size_t width = TG_MIN(sample->classes - first, (size_t)TG_LANES);
#pragma omp parallel for num_threads(svm->threads) schedule(static, 1024)
    for (size_t f = 0; f < design->features; f++) {
        const float *counts = tg_feature_lanes(design, svm->weights, f)->lane;
        for (size_t l = 0; l < width; l++)
            if (counts[l] > 0) {
                float smoothing = added * (float)prior[first + l];
                sample->divergence[f] += (counts[l] + smoothing) * logf(1 + counts[l] / smoothing);
                totals[f] += counts[l];
            }
    }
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
    count_classes(&sample, &svm->design->terms, prior);
    for (size_t first = 0; first < classes; first += TG_LANES)
        add_classes(&sample, svm, first, prior, totals);
    float added = prior_texts(&sample);
    for (size_t f = 0; f < features; f++) {
        float divergence = sample.divergence[f] / (totals[f] + added) - logf(1 + totals[f] / added);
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
