/* Parameters to and from the arrays of an archive. An array of bytes NAME comes with NAME.scales
 * and perhaps NAME.balance, as in tg_stored. */
#pragma once

#include "nn/parameters.h"
#include "store/archive.h"

/* A tg_lookup whose source is a tg_archive. */
tg_stored tg_stored_weights(const void *archive, const char *name);

/* Copies the weights that prediction reads: vectors in f32, and the rest in the device's compute
 * type. Later calls overwrite the arrays that the first one added. */
TG_MUST_USE tg_status tg_store_weights(const tg_parameters *set, tg_archive *archive,
                                       tg_error *error);
/* The same, with bulk weights, tables and states in 8 bits. */
TG_MUST_USE tg_status tg_store_weights_as_bytes(const tg_parameters *set, tg_archive *archive,
                                                tg_error *error);
