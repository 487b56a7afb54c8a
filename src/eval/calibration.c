#include "eval/calibration.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "eval/newton.h"
#include "eval/probability.h"

/* ---- Single-label ----
 *
 * log s = w0 + w1 * (largest logit) + w2 * (known share). A softmax sees only the differences
 * between logits; the two inputs tell it when no class fits at all. Each is standardised and then
 * clipped, so that a text unlike any held-out one cannot push the sharpness to an extreme. */

enum { INPUTS = 2, WEIGHTS = INPUTS + 1 };
enum { CENTRES_AT = WEIGHTS, SCALES_AT = CENTRES_AT + INPUTS, PARAMETERS = SCALES_AT + INPUTS };

static const float INPUT_LIMIT = 3;         /* in standard deviations */
static const float BLIND_SHARPNESS = 1e-4F; /* all but uniform, yet the classes keep their order */
static const double SHARPNESS_PULL = 1;

typedef struct {
    const tg_scored *scored;
    const float *parameters;
    float *probabilities; /* [classes]: scratch */
} softmax_problem;

static float standardized(const float *parameters, int input, float value) {
    float z = (value - parameters[CENTRES_AT + input]) * parameters[SCALES_AT + input];
    return TG_MIN(TG_MAX(z, -INPUT_LIMIT), INPUT_LIMIT);
}

static void measure_inputs(const tg_scored *scored, float *parameters) {
    size_t classes = scored->classes;
    double count = 1e-9, sums[INPUTS] = {0}, squares[INPUTS] = {0};
    for (size_t i = 0; i < scored->count; i++) {
        double inputs[] = {tg_largest(scored->scores + i * classes, classes), scored->known[i]};
        for (int j = 0; j < INPUTS; j++) {
            sums[j] += inputs[j];
            squares[j] += inputs[j] * inputs[j];
        }
        count++;
    }
    for (int j = 0; j < INPUTS; j++) {
        double mean = sums[j] / count, variance = fmax(squares[j] / count - mean * mean, 0);
        parameters[CENTRES_AT + j] = (float)mean;
        parameters[SCALES_AT + j] = (float)(1 / sqrt(variance + 0.01));
    }
}

/* Cross-entropy against Laplace's rule of succession: n right answers out of n support a
 * confidence of (n + 1) / (n + 2), not of 1. */
static void softmax_loss(const void *context, const double weights[TG_MAX_WEIGHTS],
                         tg_objective *objective) {
    const softmax_problem *problem = context;
    const tg_scored *scored = problem->scored;
    size_t classes = scored->classes;
    double doubt = 1 / ((double)scored->count + 2), each_doubt = doubt / (double)(classes - 1);
    for (size_t i = 0; i < scored->count; i++) {
        if (!(scored->known[i] > 0))
            continue;
        const float *logits = scored->scores + i * classes;
        float largest = tg_largest(logits, classes);
        double x[TG_MAX_WEIGHTS] = {1, standardized(problem->parameters, 0, largest),
                                    standardized(problem->parameters, 1, scored->known[i])};
        double s = exp(weights[0] + weights[1] * x[1] + weights[2] * x[2]);
        double top = tg_scaled_softmax(problem->probabilities, logits, classes, largest, (float)s);

        double total = 0, mean = 0, square = 0; /* of s * (logit - largest) */
        for (size_t c = 0; c < classes; c++) {
            double z = s * (logits[c] - largest);
            total += z;
            mean += problem->probabilities[c] * z;
            square += problem->probabilities[c] * z * z;
        }
        double right = s * (logits[*tg_list(&scored->truth, i)] - largest);
        double target = (1 - doubt) * right + each_doubt * (total - right);
        tg_objective_add(objective, x, -log(top) - target, mean - target,
                         square - mean * mean + fmax(mean - target, 0));
    }
}

static tg_status fit_softmax(const tg_scored *scored, float *parameters, tg_error *error) {
    softmax_problem problem = {scored, parameters};
    TG_CHECK(TG_NEW(problem.probabilities, scored->classes, error));
    measure_inputs(scored, parameters);
    double weights[TG_MAX_WEIGHTS] = {0};
    tg_minimize(softmax_loss, &problem, SHARPNESS_PULL, weights);
    for (int j = 0; j < WEIGHTS; j++)
        parameters[j] = (float)weights[j];
    free(problem.probabilities);
    return TG_OK;
}

static float apply_softmax(const float *parameters, float *row, size_t classes, float known) {
    float largest = tg_largest(row, classes);
    float sharpness = expf(parameters[0] + parameters[1] * standardized(parameters, 0, largest) +
                           parameters[2] * standardized(parameters, 1, known));
    return tg_scaled_softmax(row, row, classes, largest, known > 0 ? sharpness : BLIND_SHARPNESS);
}

/* ---- Multi-label ----
 *
 * Platt's method: one slope and offset for all the classes, then each class's own, drawn towards
 * the shared pair so that a rare class cannot stray. Parameters are the slopes, then the offsets.
 */

static const double SHARED_PULL = 0.25, CLASS_PULL = 4;

typedef struct {
    const tg_scored *scored;
    size_t first, last; /* the classes being fitted */
} sigmoid_problem;

static void sigmoid_loss(const void *context, const double weights[TG_MAX_WEIGHTS],
                         tg_objective *objective) {
    const sigmoid_problem *problem = context;
    const tg_scored *scored = problem->scored;
    double doubt = 1 / ((double)scored->count + 2);
    for (size_t i = 0; i < scored->count; i++) {
        const int32_t *label = tg_list(&scored->truth, i), *end = tg_list(&scored->truth, i + 1);
        for (size_t c = problem->first; c <= problem->last; c++) {
            while (label < end && (size_t)*label < c)
                label++;
            bool applies = label < end && (size_t)*label == c;
            double target = applies ? 1 - doubt : doubt / (double)(scored->classes - 1);
            double x[TG_MAX_WEIGHTS] = {scored->scores[i * scored->classes + c], 1};
            double u = weights[0] * x[0] + weights[1], small = exp(-fabs(u));
            double p = (u < 0 ? small : 1) / (1 + small);
            tg_objective_add(objective, x, fmax(u, 0) + log1p(small) - target * u, p - target,
                             p * (1 - p));
        }
    }
}

static void fit_sigmoids(const tg_scored *scored, float *parameters) {
    size_t classes = scored->classes;
    double shared[TG_MAX_WEIGHTS] = {1, 0};
    tg_minimize(sigmoid_loss, &(sigmoid_problem){scored, 0, classes - 1}, SHARED_PULL, shared);
    for (size_t c = 0; c < classes; c++) {
        double own[TG_MAX_WEIGHTS] = {shared[0], shared[1]};
        tg_minimize(sigmoid_loss, &(sigmoid_problem){scored, c, c}, CLASS_PULL, own);
        parameters[c] = (float)own[0];
        parameters[classes + c] = (float)own[1];
    }
}

static float apply_sigmoids(const float *parameters, float *row, size_t classes, float known) {
    tg_scaled_sigmoids(row, parameters, parameters + classes, classes);
    if (!(known > 0))
        for (size_t c = 0; c < classes; c++)
            row[c] /= (float)classes;
    return tg_largest(row, classes);
}

/* ---- Either ---- */

size_t tg_calibration_size(size_t classes, bool multi_label) {
    return multi_label ? 2 * classes : PARAMETERS;
}

tg_status tg_fit_calibration(const tg_scored *scored, bool multi_label, float *parameters,
                             tg_error *error) {
    if (!multi_label)
        return fit_softmax(scored, parameters, error);
    fit_sigmoids(scored, parameters);
    return TG_OK;
}

float tg_calibrate(const tg_calibration *calibration, float *row, float known) {
    if (calibration->multi_label)
        return apply_sigmoids(calibration->parameters, row, calibration->classes, known);
    return apply_softmax(calibration->parameters, row, calibration->classes, known);
}
