/* The memory that training will need, known before any weights are made. */
#pragma once

#include "method/neural/trainer.h"

/* Bytes for an encoder's weights, with their gradients, moments and saved copies. */
double tg_weight_bytes(const tg_encoder_config *encoder);
/* The setting max_memory, or else what the machine and the container have. */
double tg_memory_allowed(const tg_options *options);

/* Needs the graph and the blueprint. A job that cannot fit is told what to lower. */
TG_MUST_USE tg_status tg_check_footprint(const tg_trainer *trainer, tg_error *error);
