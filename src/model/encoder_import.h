#pragma once

#include "model/encoder_config.h"
#include "store/archive.h"

/* Adds a checkpoint's weights to `out`, in f32, under the names and in the layout that
 * tg_encoder_declare asks for. */
TG_MUST_USE tg_status tg_encoder_import(const tg_encoder_config *config,
                                        const tg_archive *checkpoint, tg_archive *out,
                                        tg_error *error);
