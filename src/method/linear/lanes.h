/* Sixteen classes side by side. Loops over the lanes are plain C that the compiler vectorises. */
#pragma once

#include <stdalign.h>

#include "base/vectorized.h"
#include "tensor/csr.h"

enum { TG_LANES = 16 };

typedef struct {
    alignas(64) float lane[TG_LANES];
} tg_lanes;

/* Zeroed rows for free(). */
TG_MUST_USE tg_status tg_lanes_new(size_t count, tg_lanes **out, tg_error *error);

/* out[r] = gain[r] x the sum over row r of value x in[column]. If `gain` or the matrix's values are
 * NULL they count as 1. */
void tg_lanes_multiply(const tg_csr *matrix, const tg_lanes *in, const float *gain, tg_lanes *out,
                       int threads);
