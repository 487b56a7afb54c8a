/* Choosing thresholds from the calibrated probabilities of held-out texts. */
#pragma once

#include "eval/calibration.h"
#include "eval/decision.h"
#include "eval/metrics.h"

/* The label threshold that gives a multi-label model its best micro F1. */
float tg_choose_label_threshold(const tg_scored *scored);

/* Raises `thresholds` as little as it takes for the labels given to be right at the rate `target`.
 * If nothing does, the answer threshold becomes TG_NEVER. `reachable` receives the highest target
 * that could be met. */
TG_MUST_USE tg_status tg_meet_precision(const tg_scored *scored, double target,
                                        tg_thresholds *thresholds, double *reachable,
                                        tg_error *error);

/* Counts what a model with these thresholds would say of the texts. */
TG_MUST_USE tg_status tg_tally_scored(tg_tally *tally, const tg_scored *scored,
                                      tg_thresholds thresholds, tg_error *error);
