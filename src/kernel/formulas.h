/* The formulas that work element by element, for every back end. They are written on `vec`, which
 * is a vector in simd/vector.h and one float in cuda/lanes.cuh; include one of those first. */
#pragma once

/* An activation function's value and slope. */
typedef struct {
    vec value, slope;
} curve;

/* x Phi(x) = max(x, 0) - |x| Phi(-|x|). By formula 26.2.19 of Abramowitz and Stegun, Phi(-t) is
 * p(t)^-16 / 2 to within 2e-7, for a polynomial p. At t = 6 it is already below that error. */
INLINE curve gelu(vec x) {
    vec t = v_min(v_abs(x), v_all(6));
    vec p = v_fma(v_all(0.0000053830F), t, v_all(0.0000488906F));
    p = v_fma(p, t, v_all(0.0000380036F));
    p = v_fma(p, t, v_all(0.0032776263F));
    p = v_fma(p, t, v_all(0.0211410061F));
    p = v_fma(p, t, v_all(0.0498673470F));
    p = v_fma(p, t, v_all(1));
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

/* GELU's tanh form, as in tg_kernels.gate: (1 + tanh(u)) / 2 is the logistic function of 2 u. */
INLINE vec tanh_gelu(vec x) {
    const float slope = (float)(2 * M_2_SQRTPI * M_SQRT1_2);
    vec odds = x * v_fma(x * x, v_all(0.044715F * slope), v_all(slope));
    vec power = v_exp(v_min(-odds, odds));
    return x * (v_select(odds < 0, power, v_all(1)) / (1 + power));
}

/* Moves weights `w` and their moments `m` and `v` as tg_adam_step says. */
INLINE void adam_formula(tg_adam_step step, vec gradient, vec *w, vec *m, vec *v) {
    vec g = gradient * step.gradient_scale + *w * step.l2;
    *m = *m * step.beta1 + g * (1 - step.beta1);
    *v = *v * step.beta2 + g * g * (1 - step.beta2);
    *w = *w * step.shrink - *m * step.step / (v_sqrt(*v * step.second_scale) + step.epsilon);
}
