#include "eval/probability.h"

#include <math.h>

#include "base/dtype.h"

enum { LANES = 4 };

/* e^-|x| to about 2e-7, and never below e^-60, so that no later product is denormal. It has no
 * call and no floating-point branch, either of which would keep a loop from being vectorised. */
static inline float decay(float x) {
    int32_t magnitude = (int32_t)tg_bits_of(x) & INT32_MAX, limit = (int32_t)tg_bits_of(60);
    x = -tg_float_of(magnitude < limit ? magnitude : limit);
    int32_t power = (int32_t)(x * 1.44269504F - 0.5F); /* x = power ln 2 + r, |r| <= ln 2 / 2 */
    float r = x - (float)power * 0.693359375F + (float)power * 2.12194440e-4F;
    float tail = 1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720)));
    return (1 + r * (1 + r * (0.5F + r * tail))) * tg_float_of((power + 127) << 23);
}

/* Separate running sums give the compiler a fixed order that it can vectorise. */
static float sum(const float *values, size_t count) {
    float sums[LANES] = {0};
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += values[i + lane];
    for (; i < count; i++)
        sums[0] += values[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

float tg_largest(const float *values, size_t count) {
    float largest = values[0];
#pragma omp simd reduction(max : largest)
    for (size_t i = 0; i < count; i++)
        largest = values[i] > largest ? values[i] : largest;
    return largest;
}

tg_leaders tg_find_leaders(const float *values, size_t count) {
    float best = -INFINITY, next = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        float lower = values[i] < best ? values[i] : best;
        best = values[i] > best ? values[i] : best;
        next = lower > next ? lower : next;
    }
    return (tg_leaders){best, next};
}

float tg_scaled_softmax(float *probabilities, const float *logits, size_t count, float largest,
                        float scale) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        probabilities[i] = decay(scale * (logits[i] - largest));
    float share = 1 / sum(probabilities, count);
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        probabilities[i] *= share;
    return share;
}

void tg_apply_sigmoid(float *values, size_t count) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        float small = decay(values[i]);
        uint32_t negative = (int32_t)tg_bits_of(values[i]) >> 31; /* all ones, or all zeros */
        values[i] =
            tg_float_of((tg_bits_of(small) & negative) | (tg_bits_of(1) & ~negative)) / (1 + small);
    }
}
