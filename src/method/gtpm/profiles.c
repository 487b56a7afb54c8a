#include "method/gtpm/profiles.h"

#include <math.h>

#include "base/memory.h"

/* A node's gain is (KL(profile || shares)^GAIN_POWER + LEAST_GAIN)^2. */
static const float GAIN_POWER = 0.35F, LEAST_GAIN = 0.02F;
static const float TINY = 1e-12F;

/* The scratch memory of conjugate gradients, which solve for every class side by side. */
enum { SOLUTION, RESIDUAL, DIRECTION, IMAGE, BY_TEXT };
enum { LENGTH, PRODUCT, FACTOR, BY_CLASS };

void tg_multiply(tg_device *device, const tg_csr *sparse, const float *dense, size_t classes,
                 float *out) {
    tg_sparse a = {sparse->rows, tg_csr_entries(sparse), sparse->start, sparse->column,
                   sparse->value};
    device->kernels.sparse_product(device, (tg_matrix){out, sparse->rows, classes, TG_F32}, a,
                                   (tg_matrix){(void *)dense, sparse->cols, classes, TG_F32},
                                   false);
}

tg_status tg_evidence_new(tg_device *device, tg_csr texts, size_t classes, tg_evidence *out,
                          tg_error *error) {
    *out = (tg_evidence){device, classes, texts};
    TG_CHECK(tg_csr_transpose_rows(&texts, NULL, device->threads, &out->holders, error));
    TG_CHECK(TG_NEW(out->labels, texts.rows * classes, error));
    TG_CHECK(TG_NEW(out->gain, texts.cols, error));
    TG_CHECK(TG_NEW(out->scratch, (BY_TEXT * texts.rows + BY_CLASS) * classes, error));
    TG_CHECK(TG_NEW(out->ones, tg_csr_entries(&texts), error));
    for (size_t e = 0; e < tg_csr_entries(&texts); e++)
        out->ones[e] = 1;
    return TG_OK;
}

void tg_evidence_free(tg_evidence *evidence) {
    tg_csr_free(&evidence->holders);
    free(evidence->labels);
    free(evidence->ones);
    free(evidence->gain);
    free(evidence->scratch);
}

static float sum(const float *values, size_t count) {
    float total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i];
    return total;
}

/* Turns one node's counts into its profile, and gives its gain. */
static float smooth(float *row, const float *shares, size_t classes, float prior) {
    float scale = 1 / (sum(row, classes) + prior), unseen = 0, divergence = 0;
    for (size_t c = 0; c < classes; c++) {
        bool seen = row[c] > 0;
        row[c] = (row[c] + prior * shares[c]) * scale;
        if (seen)
            divergence += row[c] * logf(row[c] / shares[c]);
        else
            unseen += row[c]; /* these share one ratio, and so one logarithm */
    }
    divergence += unseen * logf(prior * scale);
    float gain = powf(fmaxf(divergence, 0), GAIN_POWER) + LEAST_GAIN;
    return gain * gain;
}

/* Scales the gains so that a text's mean squared length is 1, and a ridge means the same for any
 * data. The last node has none: the labels are centred instead. */
static void scale_gains(tg_evidence *evidence) {
    const tg_csr *texts = &evidence->texts;
    size_t classes = evidence->classes, last = texts->cols - 1;
    double squares = 0, used = 0;
    for (size_t d = 0; d < texts->rows; d++) {
        if (sum(evidence->labels + d * classes, classes) == 0)
            continue;
        used++;
        for (size_t e = texts->start[d]; e < texts->start[d + 1]; e++)
            squares += texts->value[e] * texts->value[e] * evidence->gain[texts->column[e]];
    }
    for (size_t n = 0; squares > 0 && n < last; n++)
        evidence->gain[n] *= (float)(used / squares);
}

void tg_count_profiles(tg_evidence *evidence, double prior, float *profiles) {
    size_t classes = evidence->classes, last = evidence->texts.cols - 1;
    tg_csr holds = evidence->holders;
    holds.value = evidence->ones;
    tg_multiply(evidence->device, &holds, evidence->labels, classes, profiles);

    /* A class's share is of the nodes held, so a class of long texts does not own every word. */
    float *shares = profiles + last * classes;
    for (size_t c = 0; c < classes; c++)
        shares[c] = 1;
    for (size_t d = 0; d < evidence->texts.rows; d++)
        for (size_t c = 0; c < classes; c++)
            shares[c] +=
                evidence->labels[d * classes + c] * (float)tg_csr_row_size(&evidence->texts, d);
    float total = sum(shares, classes);
    for (size_t c = 0; c < classes; c++)
        shares[c] /= total;
#pragma omp parallel for num_threads(evidence->device->threads)
    for (size_t n = 0; n < last; n++)
        evidence->gain[n] = smooth(profiles + n * classes, shares, classes, (float)prior);
    scale_gains(evidence);
}

/* out = sqrt(profiles), less its mean over the texts' nodes, so that length favours no class. */
static void mask(const tg_evidence *evidence, const float *profiles, float *mean, float *out) {
    const tg_csr *holders = &evidence->holders;
    size_t classes = evidence->classes, last = holders->rows - 1;
    double total = 0;
    memset(mean, 0, classes * sizeof *mean);
    for (size_t n = 0; n < last; n++) {
        float weight = sum(holders->value + holders->start[n], tg_csr_row_size(holders, n));
        total += weight;
        for (size_t c = 0; c < classes; c++) {
            out[n * classes + c] = sqrtf(profiles[n * classes + c]);
            mean[c] += weight * out[n * classes + c];
        }
    }
    float scale = total > 0 ? (float)(1 / total) : 0;
#pragma omp parallel for num_threads(evidence->device->threads)
    for (size_t n = 0; n < last; n++)
        for (size_t c = 0; c < classes; c++)
            out[n * classes + c] -= scale * mean[c];
    memset(out + last * classes, 0, classes * sizeof *out);
}

void tg_walk_profiles(const tg_evidence *evidence, const float *profiles, const tg_csr *steps,
                      size_t length, float *scratch, float *out) {
    size_t classes = evidence->classes, size = steps->rows * classes;
    mask(evidence, profiles, scratch, out);
    float *masks = scratch, *ahead = scratch + size;
    memcpy(masks, out, size * sizeof *masks);
    for (size_t step = 0; step < length; step++) {
        tg_multiply(evidence->device, steps, out, classes, ahead);
        for (size_t i = 0; i < size; i++)
            out[i] = (masks[i] + ahead[i]) / 2;
    }
}

/* out[nodes, classes] = G Z' by_text */
static void spread(const tg_evidence *evidence, const float *by_text, float *out) {
    size_t classes = evidence->classes;
    tg_multiply(evidence->device, &evidence->holders, by_text, classes, out);
#pragma omp parallel for num_threads(evidence->device->threads)
    for (size_t n = 0; n < evidence->holders.rows; n++)
        for (size_t c = 0; c < classes; c++)
            out[n * classes + c] *= evidence->gain[n];
}

/* These two work on each class's column of [texts, classes]. */
static void dot(const tg_evidence *evidence, const float *a, const float *b, float *out) {
    size_t classes = evidence->classes;
    memset(out, 0, classes * sizeof *out);
    for (size_t d = 0; d < evidence->texts.rows; d++)
        for (size_t c = 0; c < classes; c++)
            out[c] += a[d * classes + c] * b[d * classes + c];
}

/* out = a + sign x factor x b */
static void add(const tg_evidence *evidence, const float *a, float sign, const float *factor,
                const float *b, float *out) {
    size_t classes = evidence->classes;
#pragma omp parallel for num_threads(evidence->device->threads)
    for (size_t d = 0; d < evidence->texts.rows; d++)
        for (size_t c = 0; c < classes; c++)
            out[d * classes + c] = a[d * classes + c] + sign * factor[c] * b[d * classes + c];
}

/* image = (Z G Z' + ridge) direction, and 0 for the texts left out. */
static void apply_kernel(const tg_evidence *evidence, float ridge, const float *direction,
                         float *by_node, float *image) {
    size_t classes = evidence->classes;
    spread(evidence, direction, by_node);
    tg_multiply(evidence->device, &evidence->texts, by_node, classes, image);
#pragma omp parallel for num_threads(evidence->device->threads)
    for (size_t d = 0; d < evidence->texts.rows; d++) {
        bool used = sum(evidence->labels + d * classes, classes) > 0;
        for (size_t i = d * classes; i < (d + 1) * classes; i++)
            image[i] = used ? image[i] + ridge * direction[i] : 0;
    }
}

/* out = the labels less their means, and 0 for the texts left out. */
static void centre_labels(const tg_evidence *evidence, float *mean, float *out) {
    size_t classes = evidence->classes, used = 0;
    const float *labels = evidence->labels;
    memset(mean, 0, classes * sizeof *mean);
    for (size_t d = 0; d < evidence->texts.rows; d++) {
        used += sum(labels + d * classes, classes) > 0;
        for (size_t c = 0; c < classes; c++)
            mean[c] += labels[d * classes + c];
    }
    for (size_t d = 0; d < evidence->texts.rows; d++) {
        float share = sum(labels + d * classes, classes) > 0 ? 1 / (float)used : 0;
        for (size_t c = 0; c < classes; c++)
            out[d * classes + c] = labels[d * classes + c] - share * mean[c];
    }
}

void tg_correct_profiles(tg_evidence *evidence, float ridge, size_t passes, float *out) {
    size_t classes = evidence->classes, size = evidence->texts.rows * classes;
    float *by_text = evidence->scratch, *by_class = by_text + BY_TEXT * size;
    float *solution = by_text + SOLUTION * size, *residual = by_text + RESIDUAL * size;
    float *direction = by_text + DIRECTION * size, *image = by_text + IMAGE * size;
    float *length = by_class + LENGTH * classes, *product = by_class + PRODUCT * classes;
    float *factor = by_class + FACTOR * classes;

    memset(solution, 0, size * sizeof *solution);
    centre_labels(evidence, factor, residual);
    memcpy(direction, residual, size * sizeof *direction);
    dot(evidence, residual, residual, length);
    for (size_t pass = 0; pass < passes; pass++) {
        apply_kernel(evidence, ridge, direction, out, image);
        dot(evidence, direction, image, product);
        for (size_t c = 0; c < classes; c++)
            factor[c] = length[c] / (product[c] + TINY);
        add(evidence, solution, 1, factor, direction, solution);
        add(evidence, residual, -1, factor, image, residual);
        dot(evidence, residual, residual, product);
        for (size_t c = 0; c < classes; c++) {
            factor[c] = product[c] / (length[c] + TINY);
            length[c] = product[c];
        }
        add(evidence, residual, 1, factor, direction, direction);
    }
    spread(evidence, solution, out);
}

void tg_class_transitions(const int32_t *words, size_t count, const float *profiles,
                          const float *shares, size_t classes, float *scratch, float *out) {
    float *row_sums = memcpy(scratch, shares, classes * sizeof *scratch); /* one imaginary step */
    memset(out, 0, classes * sizeof *out);
    for (size_t at = 1; at < count; at++) {
        const float *from = profiles + (size_t)words[at - 1] * classes;
        const float *to = profiles + (size_t)words[at] * classes;
        for (size_t c = 0; c < classes; c++) {
            out[c] += from[c] * (to[c] - shares[c]);
            row_sums[c] += from[c];
        }
    }
    for (size_t c = 0; c < classes; c++)
        out[c] /= row_sums[c];
}
