#include "eval/newton.h"

#include <math.h>
#include <string.h>

enum { N = TG_MAX_WEIGHTS, MAX_EVALUATIONS = 60 };

static const double LONGEST_STEP = 2, SHORTEST_STEP = 1e-3;

void tg_objective_add(tg_objective *objective, const double features[N], double loss, double slope,
                      double curvature) {
    objective->loss += loss;
    for (int i = 0; i < N; i++) {
        objective->gradient[i] += slope * features[i];
        for (int j = 0; j < N; j++)
            objective->curvature[i][j] += curvature * features[i] * features[j];
    }
}

/* Solves curvature * step = gradient. The prior makes the matrix positive definite, so elimination
 * needs no pivoting. Returns the size of the step's largest component. */
static double newton_step(tg_objective system, double step[N]) {
    for (int pivot = 0; pivot < N; pivot++) {
        for (int row = 0; row < N; row++) {
            if (row == pivot)
                continue;
            double factor = system.curvature[row][pivot] / system.curvature[pivot][pivot];
            system.gradient[row] -= factor * system.gradient[pivot];
            for (int column = 0; column < N; column++)
                system.curvature[row][column] -= factor * system.curvature[pivot][column];
        }
    }
    double length = 0;
    for (int i = 0; i < N; i++) {
        step[i] = system.gradient[i] / system.curvature[i][i];
        length = fmax(length, fabs(step[i]));
    }
    return length;
}

void tg_minimize(tg_loss_function *loss, const void *context, double pull, double weights[N]) {
    double centre[N], step[N] = {0}, lowest = INFINITY, length = 0, share = 1;
    memcpy(centre, weights, sizeof centre);
    for (int evaluation = 0; evaluation < MAX_EVALUATIONS; evaluation++) {
        double trial[N];
        tg_objective objective = {0};
        for (int i = 0; i < N; i++) {
            trial[i] = weights[i] - share * step[i];
            objective.gradient[i] = pull * (trial[i] - centre[i]);
            objective.loss += objective.gradient[i] * (trial[i] - centre[i]) / 2;
            objective.curvature[i][i] = pull;
        }
        loss(context, trial, &objective);
        if (objective.loss < lowest) {
            lowest = objective.loss;
            memcpy(weights, trial, sizeof trial);
            length = newton_step(objective, step);
            share = LONGEST_STEP / fmax(length, LONGEST_STEP);
        } else {
            share /= 2;
        }
        if (!(share * length >= SHORTEST_STEP))
            return;
    }
}
