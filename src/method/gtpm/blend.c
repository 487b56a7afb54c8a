#include "method/gtpm/blend.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "eval/newton.h"
#include "eval/probability.h"

static_assert((int)TG_VIEWS <= (int)TG_MAX_WEIGHTS, "tg_minimize fits the weights");

enum { ALTERNATIONS = 2, BALANCING_ROUNDS = 10, IMAGINARY_TEXTS = 3 };

/* With few texts the blend stays near the corrected profiles, whose scores are probabilities. */
static const double FIRST_WEIGHT = 8, PULL = 0.25;
/* Guesses come from scores scaled to this standard deviation. */
static const double GUESS_SPREAD = 4;

typedef struct {
    const tg_views *views;
    float *bias, *shares, *row; /* [classes] */
} blending;

/* Turns logits into probabilities, and gives the logarithm of what they were divided by. */
static float softmax(float *row, size_t classes) {
    float largest = tg_largest(row, classes), total = 0;
    for (size_t c = 0; c < classes; c++)
        total += row[c] = expf(row[c] - largest);
    for (size_t c = 0; c < classes; c++)
        row[c] /= total;
    return largest + logf(total);
}

static float logit(const blending *b, const double *weights, size_t text, size_t c) {
    double z = b->bias[c];
    for (int v = 0; v < TG_VIEWS; v++)
        z += weights[v] * b->views->scores[v][text * b->views->classes + c];
    return (float)z;
}

static void add_text(const blending *b, const double *weights, size_t text, tg_objective *sum) {
    const tg_views *views = b->views;
    size_t classes = views->classes, first = text * classes;
    size_t label_count = tg_list_size(views->labels, text);
    for (size_t c = 0; c < classes; c++)
        b->row[c] = logit(b, weights, text, c);
    float normaliser = softmax(b->row, classes);
    double expected[TG_VIEWS] = {0}, x[TG_MAX_WEIGHTS] = {0};
    for (int v = 0; v < TG_VIEWS; v++)
        for (size_t c = 0; c < classes; c++)
            expected[v] += b->row[c] * views->scores[v][first + c];
    /* Measured from their expectation, the labels' scores give the gradient, and the spread of all
     * the classes' scores gives the curvature. */
    for (size_t k = 0; k < label_count + classes; k++) {
        size_t c = k < label_count ? (size_t)tg_list(views->labels, text)[k] : k - label_count;
        for (int v = 0; v < TG_VIEWS; v++)
            x[v] = views->scores[v][first + c] - expected[v];
        if (k < label_count)
            tg_objective_add(sum, x, normaliser - logit(b, weights, text, c), -1, 0);
        else
            tg_objective_add(sum, x, 0, 0, (double)label_count * b->row[c]);
    }
}

static void blend_loss(const void *context, const double weights[TG_MAX_WEIGHTS],
                       tg_objective *objective) {
    const blending *b = context;
    for (size_t text = 0; text < b->views->count; text++)
        add_text(b, weights, text, objective);
}

/* Sinkhorn's scaling: multiplies each class of p[count, classes] by factor[class], and rescales the
 * rows, until the classes' sums are `count` x `shares`. A few imaginary texts of each class hold
 * the factors near 1. `sums` is [classes] of scratch. */
static void balance(float *p, size_t count, size_t classes, const float *shares, float *sums,
                    float *factor) {
    for (size_t c = 0; c < classes; c++)
        factor[c] = 1;
    for (int round = 0; round <= BALANCING_ROUNDS; round++) {
        memset(sums, 0, classes * sizeof *sums);
        for (float *row = p; row < p + count * classes; row += classes) {
            float total = 0;
            for (size_t c = 0; c < classes; c++)
                total += row[c] * factor[c];
            for (size_t c = 0; c < classes; c++) {
                float balanced = row[c] * factor[c] / total;
                sums[c] += balanced;
                row[c] = round == BALANCING_ROUNDS ? balanced : row[c];
            }
        }
        for (size_t c = 0; round < BALANCING_ROUNDS && c < classes; c++)
            factor[c] *= (shares[c] * (float)count + IMAGINARY_TEXTS) /
                         (sums[c] + IMAGINARY_TEXTS * factor[c]);
    }
}

static void write_logits(const blending *b, const double *weights, float *logits) {
    for (size_t text = 0; text < b->views->count; text++)
        for (size_t c = 0; c < b->views->classes; c++)
            *logits++ = logit(b, weights, text, c);
}

/* The likeliest bias is the one that gives each class its share. */
static void fit_bias(const blending *b, const double *weights, float *scratch) {
    size_t count = b->views->count, classes = b->views->classes;
    memset(b->bias, 0, classes * sizeof *b->bias);
    write_logits(b, weights, scratch);
    for (size_t text = 0; text < count; text++)
        softmax(scratch + text * classes, classes);
    balance(scratch, count, classes, b->shares, b->row, b->bias);
    for (size_t c = 0; c < classes; c++)
        b->bias[c] = logf(b->bias[c]);
}

tg_status tg_fit_blend(const tg_views *views, double *weights, float *bias, float *logits,
                       tg_error *error) {
    const double prior[TG_MAX_WEIGHTS] = {[TG_CORRECTED] = FIRST_WEIGHT};
    double fitted[TG_MAX_WEIGHTS];
    blending b = {views};
    TG_CHECK(TG_NEW(b.shares, 2 * views->classes, error));
    b.row = b.shares + views->classes;
    b.bias = bias;
    tg_label_shares(views->labels, views->count, views->classes, b.shares);
    fit_bias(&b, prior, logits);
    for (int round = 0; round < ALTERNATIONS; round++) {
        memcpy(fitted, prior, sizeof fitted);
        tg_minimize(blend_loss, &b, PULL, fitted);
        fit_bias(&b, fitted, logits);
    }
    write_logits(&b, fitted, logits);
    memcpy(weights, fitted, TG_VIEWS * sizeof *weights);
    free(b.shares);
    return TG_OK;
}

void tg_label_shares(const tg_lists *labels, size_t count, size_t classes, float *shares) {
    size_t total = labels->start[count];
    memset(shares, 0, classes * sizeof *shares);
    for (size_t at = 0; at < total; at++)
        shares[labels->ids[at]]++;
    for (size_t c = 0; c < classes; c++)
        shares[c] /= (float)total;
}

void tg_guess_labels(float *scores, size_t count, size_t classes, const float *shares,
                     float *scratch) {
    double squares = 0;
    for (size_t i = 0; i < count * classes; i++)
        squares += scores[i] * scores[i];
    float scale =
        squares > 0 ? (float)(GUESS_SPREAD / sqrt(squares / (double)(count * classes))) : 0;
    for (float *row = scores; row < scores + count * classes; row += classes) {
        for (size_t c = 0; c < classes; c++)
            row[c] *= scale;
        softmax(row, classes);
    }
    balance(scores, count, classes, shares, scratch, scratch + classes);
}
