/* Parameters to and from the arrays of an archive. */
#pragma once

#include "nn/parameters.h"
#include "store/archive.h"

/* A tg_lookup whose source is a tg_archive. */
tg_matrix tg_stored_weights(const void *archive, const char *name);

/* Copies the weights that prediction reads, as it reads them. Later calls overwrite the arrays
 * that the first one added. */
TG_MUST_USE tg_status tg_store_weights(tg_parameters *set, tg_archive *archive, tg_error *error);
