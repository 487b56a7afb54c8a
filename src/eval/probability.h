/* From logits to probabilities. A row's result depends on nothing but the row. */
#pragma once

#include <stddef.h>

/* The largest of at least one value. */
float tg_largest(const float *values, size_t count);
/* The largest of at least two values, and the next, which may equal it. */
float tg_two_largest(const float *values, size_t count, float *second);

/* The position of the first value that reaches `level`, or else the last position. */
static inline size_t tg_first_at_least(const float *values, size_t count, float level) {
    size_t at = 0;
    while (at + 1 < count && values[at] < level)
        at++;
    return at;
}

/* probabilities = softmax(scale * logits), given the largest logit. The arrays may be the same.
 * Returns the largest probability. */
float tg_scaled_softmax(float *probabilities, const float *logits, size_t count, float largest,
                        float scale);

/* values[i] = sigmoid(slopes[i] * values[i] + offsets[i]) */
void tg_scaled_sigmoids(float *values, const float *slopes, const float *offsets, size_t count);
