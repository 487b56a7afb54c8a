/* A short measurement of how fast this machine trains an encoder. */
#pragma once

#include "method/method.h"
#include "model/encoder_config.h"

typedef struct {
    double token;   /* seconds to train on one token */
    double opening; /* seconds to load the weights, and later to save them */
} tg_pace;

/* Trains one layer of that shape, with random weights, on texts of `length` tokens. */
TG_MUST_USE tg_status tg_measure_pace(const tg_task *task, const tg_encoder_config *config,
                                      size_t length, tg_pace *out, tg_error *error);
