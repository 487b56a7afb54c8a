/* Maximum a posteriori estimates of a few weights under a Gaussian prior. */
#pragma once

#include <stddef.h>

enum { TG_MAX_WEIGHTS = 4 };

/* A loss with its gradient and a positive semi-definite curvature, summed over examples. */
typedef struct {
    double loss;
    double gradient[TG_MAX_WEIGHTS];
    double curvature[TG_MAX_WEIGHTS][TG_MAX_WEIGHTS];
} tg_objective;

/* Adds an example whose loss depends on u = weights . features, given its derivatives in u. */
void tg_objective_add(tg_objective *objective, const double features[TG_MAX_WEIGHTS], double loss,
                      double slope, double curvature);

/* Adds every example to `objective`. */
typedef void tg_loss_function(const void *context, const double weights[TG_MAX_WEIGHTS],
                              tg_objective *objective);

/* Minimises loss + pull / 2 * |weights - their initial values|^2 by damped Newton steps. */
void tg_minimize(tg_loss_function *loss, const void *context, double pull,
                 double weights[TG_MAX_WEIGHTS]);
