/* AdamW with gradient clipping. */
#pragma once

#include "nn/parameters.h"

/* Updates every parameter that has a gradient, at its group's rate times `rate_scale`, and forgets
 * the gradients. They are first scaled down to a joint norm of `clip`, unless that is 0. If they
 * are not finite, nothing is updated and the result is TG_ERROR_NUMERIC. `loss` is the sum of the
 * losses since the last update. */
TG_MUST_USE tg_status tg_adam_update(tg_tape *tape, tg_parameters *set, float rate_scale,
                                     float clip, double *loss, tg_error *error);
