/* Logarithms and powers with no branch and no call, so that loops over them vectorise. */
#pragma once

#include "base/dtype.h"
#include "base/vectorized.h"

/* For a positive normal number, to about 7 digits; 0 counts as 2^-127. With x = 2^e m and m between
 * sqrt(1/2) and sqrt(2), log m = 2 atanh((m - 1) / (m + 1)). */
static TG_INLINE float tg_quick_log(float x) {
    int32_t exponent = (int32_t)(tg_bits_of(x) - tg_bits_of(0.70710678F)) >> 23;
    float m = tg_float_of(tg_bits_of(x) - ((uint32_t)exponent << 23));
    float s = (m - 1) / (m + 1), z = s * s;
    return (float)exponent * 0.69314718F + s * (2 + z * (2.F / 3 + z * (2.F / 5 + z * (2.F / 7))));
}

/* x^power to about 5 digits, for x from 0 and a result below 2^127. Any below 2^-126 is about that.
 */
static TG_INLINE float tg_quick_power(float x, float power) {
    float y = power * tg_quick_log(x);
    int32_t biased = (int32_t)(y * 1.44269504F + 127.5F); /* e^y = 2^(biased - 127) e^r */
    float r = y - (float)(biased - 127) * 0.69314718F;
    float rest = 1 + r * (1 + r * (1.F / 2 + r * (1.F / 6 + r * (1.F / 24 + r * (1.F / 120)))));
    return tg_float_of((uint32_t)(biased > 1 ? biased : 1) << 23) * rest;
}
