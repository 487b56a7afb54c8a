/* The few vector operations that differ by instruction set. The files of this folder are compiled
 * once per set, with its flags and with ISA defined as its name; everything else that they do is
 * ordinary arithmetic on the compiler's vector types. */
#pragma once

#include <math.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))

#if defined(__AVX512F__)
enum { LANES = 16, TILE_ROWS = 8 };
#elif defined(__AVX2__)
enum { LANES = 8, TILE_ROWS = 4 };
#else
enum { LANES = 4, TILE_ROWS = 4 };
#endif

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef uint32_t uvec __attribute__((vector_size(4 * LANES)));
typedef int32_t mask __attribute__((vector_size(4 * LANES))); /* what a comparison gives */
typedef uint16_t half_vec __attribute__((vector_size(2 * LANES)));

INLINE vec v_select(mask condition, vec yes, vec no) {
    return (vec)(((mask)yes & condition) | ((mask)no & ~condition));
}

/* v_max and v_min give their second argument if either is NaN. */
#if defined(__AVX512F__)
#include <immintrin.h>
#define v_fma _mm512_fmadd_ps
#define v_max _mm512_max_ps
#define v_min _mm512_min_ps
#define v_sqrt _mm512_sqrt_ps
#define v_sum _mm512_reduce_add_ps
#define v_largest _mm512_reduce_max_ps
#define v_widen(halves) ((uvec)_mm512_cvtepu16_epi32((__m256i)(halves)))

#elif defined(__AVX2__)
#include <immintrin.h>
#define v_fma _mm256_fmadd_ps
#define v_max _mm256_max_ps
#define v_min _mm256_min_ps
#define v_sqrt _mm256_sqrt_ps
#define v_widen(halves) ((uvec)_mm256_cvtepu16_epi32((__m128i)(halves)))

#else
#define v_widen(halves) __builtin_convertvector(halves, uvec)

INLINE vec v_fma(vec a, vec b, vec c) {
    return a * b + c;
}

INLINE vec v_max(vec a, vec b) {
    return v_select(a > b, a, b);
}

INLINE vec v_min(vec a, vec b) {
    return v_select(a < b, a, b);
}

INLINE vec v_sqrt(vec x) {
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = sqrtf(x[lane]);
    return x;
}
#endif

#ifndef __AVX512F__
INLINE float v_sum(vec x) {
    float sum = 0;
    for (int lane = 0; lane < LANES / 2; lane++)
        sum += x[lane] + x[lane + LANES / 2];
    return sum;
}

INLINE float v_largest(vec x) {
    float largest = x[0];
    for (int lane = 1; lane < LANES; lane++)
        largest = x[lane] > largest ? x[lane] : largest;
    return largest;
}
#endif

/* v_dot adds products of 32-bit cells to `sum`. A cell holds PACK values: two bf16, or one f32. */
#ifdef __AVX512BF16__
enum { PACK = 2 };
#define v_narrow(x) ((half_vec)_mm512_cvtneps_pbh(x))
#define v_dot(sum, a, b) _mm512_dpbf16_ps(sum, (__m512bh)(a), (__m512bh)(b))
#else
enum { PACK = 1 };
#define v_dot(sum, a, b) v_fma((vec)(a), (vec)(b), sum)

/* To bf16: nearest, ties to even. */
INLINE half_vec v_narrow(vec x) {
    uvec bits = (uvec)x;
    return __builtin_convertvector((bits + 0x7fff + ((bits >> 16) & 1)) >> 16, half_vec);
}
#endif
