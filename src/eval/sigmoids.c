/* Multi-label calibration: Platt's method, with two more terms. For a class with logit z,
 *
 *     p = sigmoid(w0 * z + w1 + w2 * |z| + w3 * (the largest logit of the other classes)).
 *
 * w2 gives each side of 0 its own slope, and w3 lets labels compete. The weights are fitted for all
 * the classes together, then for each, drawn towards the shared ones so that a rare class cannot
 * stray. They are stored as [WEIGHTS, classes]. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "eval/calibration.h"
#include "eval/metrics.h"
#include "eval/newton.h"
#include "eval/probability.h"

enum { WEIGHTS = 4 };

static const double SHARED_PULL = 0.25, CLASS_PULL = 4;

typedef struct {
    const tg_scored *scored;
    tg_leaders *leaders; /* [count] */
    size_t first, end;   /* the classes being fitted */
} sigmoid_problem;

static float rival_of(float logit, tg_leaders leaders) {
    return logit == leaders.first ? leaders.second : leaders.first;
}

static void sigmoid_loss(const void *context, const double weights[TG_MAX_WEIGHTS],
                         tg_objective *objective) {
    const sigmoid_problem *problem = context;
    const tg_scored *scored = problem->scored;
    double doubt = tg_residual_doubt(scored);
    for (size_t i = 0; i < scored->count; i++) {
        for (size_t c = problem->first; c < problem->end; c++) {
            float z = scored->scores[i * scored->classes + c];
            double x[TG_MAX_WEIGHTS] = {z, 1, fabsf(z), rival_of(z, problem->leaders[i])}, u = 0;
            for (int j = 0; j < WEIGHTS; j++)
                u += weights[j] * x[j];
            double small = exp(-fabs(u)), p = (u < 0 ? small : 1) / (1 + small);
            double target = tg_has_label(&scored->truth, i, c)
                                ? 1 - doubt
                                : doubt / (double)(scored->classes - 1);
            tg_objective_add(objective, x, fmax(u, 0) + log1p(small) - target * u, p - target,
                             p * (1 - p));
        }
    }
}

static tg_status fit_sigmoids(const tg_scored *scored, float *parameters, tg_error *error) {
    size_t classes = scored->classes;
    sigmoid_problem problem = {scored, NULL, 0, classes};
    TG_CHECK(TG_NEW(problem.leaders, scored->count, error));
    for (size_t i = 0; i < scored->count; i++)
        problem.leaders[i] = tg_find_leaders(scored->scores + i * classes, classes);

    double shared[TG_MAX_WEIGHTS] = {1}, own[TG_MAX_WEIGHTS];
    tg_minimize(sigmoid_loss, &problem, SHARED_PULL, shared);
    for (size_t c = 0; c < classes; c++) {
        problem.first = c;
        problem.end = c + 1;
        memcpy(own, shared, sizeof own);
        tg_minimize(sigmoid_loss, &problem, CLASS_PULL, own);
        for (size_t j = 0; j < WEIGHTS; j++)
            parameters[j * classes + c] = (float)own[j];
    }
    free(problem.leaders);
    return TG_OK;
}

static float apply_sigmoids(const float *parameters, float *row, size_t classes, float known) {
    tg_leaders leaders = tg_find_leaders(row, classes);
    if (!isfinite(leaders.first))
        return NAN;
    const float *w0 = parameters, *w1 = w0 + classes, *w2 = w1 + classes, *w3 = w2 + classes;
#pragma omp simd
    for (size_t c = 0; c < classes; c++)
        row[c] = w0[c] * row[c] + w1[c] + w2[c] * fabsf(row[c]) + w3[c] * rival_of(row[c], leaders);
    tg_apply_sigmoid(row, classes);
    if (!(known > 0))
        for (size_t c = 0; c < classes; c++)
            row[c] /= (float)classes;
    return tg_largest(row, classes);
}

const tg_calibrator tg_sigmoids = {
    .class_size = WEIGHTS, .fit = fit_sigmoids, .apply = apply_sigmoids};
