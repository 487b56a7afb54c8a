/* Choosing a few settings on held-out texts, with work that stays in proportion to one fit. */
#pragma once

#include "method/linear/validation.h"

/* Improves `recipe`, leaving alone the settings that the user gave. The held-out scores of the
 * first `scored` folds are then those of that recipe. */
TG_MUST_USE tg_status tg_search(tg_validator *validator, tg_recipe *recipe, size_t *scored,
                                tg_error *error);

/* How many folds to fit so that the held-out scores are enough to calibrate on. */
size_t tg_calibration_folds(const tg_validator *validator);
