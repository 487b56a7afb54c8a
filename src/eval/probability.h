/* From logits to probabilities. A row's result depends on nothing but the row. */
#pragma once

#include <stddef.h>

/* The largest of at least one value. */
float tg_largest(const float *values, size_t count);

/* The two largest of at least two values. They may be equal. */
typedef struct {
    float first, second;
} tg_leaders;

tg_leaders tg_find_leaders(const float *values, size_t count);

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

void tg_apply_sigmoid(float *values, size_t count);
