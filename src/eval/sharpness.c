/* Single-label calibration: p = softmax(s * logits), with a sharpness s > 0 for each text, so the
 * order of the classes is the method's own.
 *
 *     s = known^(1/4) * exp(w0 + w1 * log(1 + the winner's lead) + w2 * (the runner-up's logit))
 *
 * One temperature is too timid for narrow leads and too bold for wide ones; the two inputs mend
 * that. Each is standardised and clipped, so that an unusual text cannot push s to an extreme.
 * The power of the known share is fixed: held-out texts all belong to some class, so they cannot
 * teach that strange words are a reason for doubt. */
#include <math.h>

#include "base/memory.h"
#include "eval/calibration.h"
#include "eval/newton.h"
#include "eval/probability.h"

enum { INPUTS = 2, WEIGHTS = INPUTS + 1 };
enum { CENTRES_AT = WEIGHTS, SCALES_AT = CENTRES_AT + INPUTS, PARAMETERS = SCALES_AT + INPUTS };

static const float INPUT_LIMIT = 3;         /* in standard deviations */
static const double VARIANCE_FLOOR = 0.01;  /* an input that hardly varies is not magnified */
static const float BLIND_SHARPNESS = 1e-4F; /* all but uniform, yet the classes keep their order */
static const double SHARPNESS_PULL = 1;

typedef struct {
    float largest, familiarity;
    float inputs[INPUTS];
} row_shape;

static row_shape shape_of(const float *logits, size_t classes, float known) {
    tg_leaders top = tg_find_leaders(logits, classes);
    return (row_shape){
        top.first, sqrtf(sqrtf(known)), {logf(1 + (top.first - top.second)), top.second}};
}

static float standardized(const float *parameters, const row_shape *shape, int input) {
    float centre = parameters[CENTRES_AT + input], scale = parameters[SCALES_AT + input];
    return TG_MIN(TG_MAX((shape->inputs[input] - centre) * scale, -INPUT_LIMIT), INPUT_LIMIT);
}

typedef struct {
    const tg_scored *scored;
    const float *parameters;
    row_shape *shapes;    /* [count] */
    float *probabilities; /* [classes]: scratch */
} softmax_problem;

static void measure_inputs(const row_shape *shapes, size_t count, float *parameters) {
    for (int j = 0; j < INPUTS; j++) {
        double mean = 0, square = 0;
        for (size_t i = 0; i < count; i++) {
            double value = shapes[i].inputs[j];
            mean += value / (double)count;
            square += value * value / (double)count;
        }
        parameters[CENTRES_AT + j] = (float)mean;
        parameters[SCALES_AT + j] = (float)(1 / sqrt(fabs(square - mean * mean) + VARIANCE_FLOOR));
    }
}

/* The log loss of the confidence as a forecast that the winner is right. */
static void add_softmax_example(const softmax_problem *problem, size_t text,
                                const double weights[TG_MAX_WEIGHTS], tg_objective *objective) {
    const tg_scored *scored = problem->scored;
    const row_shape *shape = &problem->shapes[text];
    const float *logits = scored->scores + text * scored->classes;
    double x[TG_MAX_WEIGHTS] = {1}, log_sharpness = weights[0];
    for (int j = 0; j < INPUTS; j++) {
        x[j + 1] = standardized(problem->parameters, shape, j);
        log_sharpness += weights[j + 1] * x[j + 1];
    }
    float sharpness = shape->familiarity * (float)exp(log_sharpness);
    double p = tg_scaled_softmax(problem->probabilities, logits, scored->classes, shape->largest,
                                 sharpness);

    size_t winner = tg_first_at_least(logits, scored->classes, shape->largest);
    double rest = 0, lead = 0; /* 1 - p without cancellation, and the mean lead over the rest */
    for (size_t c = 0; c < scored->classes; c++) {
        rest += c == winner ? 0 : problem->probabilities[c];
        lead += (double)problem->probabilities[c] * (shape->largest - logits[c]);
    }
    double rate = sharpness * lead / rest; /* of log(p / rest) in log s */
    bool right = (size_t)*tg_list(&scored->truth, text) == winner;
    double target = right ? 1 - tg_residual_doubt(scored) : tg_residual_doubt(scored);
    double slope = (p - target) * rate;
    tg_objective_add(objective, x, -target * log(p) - (1 - target) * log(rest), slope,
                     p * rest * rate * rate + fmax(slope, 0));
}

static void softmax_loss(const void *context, const double weights[TG_MAX_WEIGHTS],
                         tg_objective *objective) {
    const softmax_problem *problem = context;
    for (size_t i = 0; i < problem->scored->count; i++)
        if (problem->scored->known[i] > 0)
            add_softmax_example(problem, i, weights, objective);
}

static tg_status fit_softmax(const tg_scored *scored, float *parameters, tg_error *error) {
    size_t classes = scored->classes;
    softmax_problem problem = {scored, parameters};
    double weights[TG_MAX_WEIGHTS] = {0};
    tg_status status;
    TG_TRY(TG_NEW(problem.probabilities, classes, error));
    TG_TRY(TG_NEW(problem.shapes, scored->count, error));
    for (size_t i = 0; i < scored->count; i++)
        problem.shapes[i] = shape_of(scored->scores + i * classes, classes, scored->known[i]);
    measure_inputs(problem.shapes, scored->count, parameters);
    tg_minimize(softmax_loss, &problem, SHARPNESS_PULL, weights);
    for (int j = 0; j < WEIGHTS; j++)
        parameters[j] = (float)weights[j];
done:
    free(problem.probabilities);
    free(problem.shapes);
    return status;
}

static float apply_softmax(const float *parameters, float *row, size_t classes, float known) {
    row_shape shape = shape_of(row, classes, known);
    float log_sharpness = parameters[0];
    for (int j = 0; j < INPUTS; j++)
        log_sharpness += parameters[j + 1] * standardized(parameters, &shape, j);
    return tg_scaled_softmax(row, row, classes, shape.largest,
                             known > 0 ? shape.familiarity * expf(log_sharpness) : BLIND_SHARPNESS);
}

const tg_calibrator tg_sharpness = {
    .shared_size = PARAMETERS, .fit = fit_softmax, .apply = apply_softmax};
