#pragma once

#include "method/neural/network.h"

/* The neural family's tg_family.fit. */
TG_MUST_USE tg_status tg_neural_fit(const tg_task *task, tg_archive *archive, tg_held_out *held_out,
                                    tg_error *error);
