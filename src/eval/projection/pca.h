/* Principal components, which make vectors of any width short and alike. */
#pragma once

#include "base/error.h"

enum { TG_COMPONENTS = 64 };

typedef struct {
    float at[TG_COMPONENTS];
} tg_components;

/* out[count]: the centred vectors[count, width] in a basis of their leading components, the largest
 * first, scaled by one common factor. Vectors no wider than that keep their distances exactly. */
TG_MUST_USE tg_status tg_principal_components(const float *vectors, size_t count, size_t width,
                                              uint64_t seed, int threads, tg_components *out,
                                              tg_error *error);

/* out = the sum over i < count of weights[i * stride] x rows[i] */
void tg_weigh_components(const float *weights, size_t stride, const tg_components *rows,
                         size_t count, tg_components *out);
