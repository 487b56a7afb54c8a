/* From logits to probabilities. A row's result depends on nothing but the row. */
#pragma once

#include <stddef.h>

/* The largest of at least one value. */
float tg_largest(const float *values, size_t count);

/* probabilities = softmax(scale * logits), given the largest logit. The arrays may be the same.
 * Returns the largest probability. */
float tg_scaled_softmax(float *probabilities, const float *logits, size_t count, float largest,
                        float scale);

/* values[i] = sigmoid(slopes[i] * values[i] + offsets[i]) */
void tg_scaled_sigmoids(float *values, const float *slopes, const float *offsets, size_t count);
