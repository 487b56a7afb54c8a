/* The activation functions, with their slopes. */
#pragma once

#include "kernel/simd/vector.h"

typedef struct {
    vec value, slope;
} curve;

/* x Phi(x) = max(x, 0) - |x| Phi(-|x|). By formula 26.2.19 of Abramowitz and Stegun, Phi(-t) is
 * p(t)^-16 / 2 to within 2e-7, for a polynomial p. At t = 6 it is already below that error. */
INLINE curve gelu(vec x) {
    static const float terms[] = {0.0000053830F,
                                  0.0000488906F,
                                  0.0000380036F,
                                  0.0032776263F,
                                  0.0211410061F,
                                  0.0498673470F,
                                  1};
    vec t = v_min((vec)((uvec)x & 0x7fffffff), v_all(6)), p = v_all(terms[0]);
#pragma GCC unroll 6
    for (size_t i = 1; i < TG_COUNT(terms); i++)
        p = v_fma(p, t, v_all(terms[i]));
    p *= p;
    p *= p;
    p *= p;
    vec tail = 0.5F * v_inverse(p * p);
    const float density = (float)(M_2_SQRTPI * M_SQRT1_2 / 2); /* 1 / sqrt(2 pi) */
    return (curve){v_fma(-t, tail, v_max(v_all(0), x)),
                   v_fma(x * density, v_exp(t * t * -0.5F), v_select(x < 0, tail, 1 - tail))};
}

INLINE curve evaluate(tg_activation kind, vec x) {
    switch (kind) {
    case TG_RELU:
        return (curve){v_max(v_all(0), x), v_select(x > 0, v_all(1), v_all(0))};
    case TG_ELU: {
        vec power = v_exp(v_min(v_all(0), x));
        return (curve){v_select(x > 0, x, power - 1), power};
    }
    case TG_GELU:
        return gelu(x);
    case TG_SIGMOID: {
        vec power = v_exp(v_min(-x, x));
        vec lesser = v_max(v_all(TG_PROBABILITY_MARGIN), power / (1 + power));
        return (curve){v_select(x < 0, lesser, 1 - lesser), lesser * (1 - lesser)};
    }
    default:
        return (curve){x, v_all(1)};
    }
}
