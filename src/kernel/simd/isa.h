/* The few vector operations that differ by instruction set. The files of this folder are compiled
 * once per set, with its flags and with ISA defined as its name; everything else that they do is
 * ordinary arithmetic on the compiler's vector types. */
#pragma once

#include <math.h>
#include <stdbool.h>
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
typedef int8_t byte_vec __attribute__((vector_size(LANES)));
typedef uint32_t __attribute__((may_alias)) cell;

#define v_floats(integers) __builtin_convertvector(integers, vec)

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
#define v_widen_bytes(bytes) ((mask)_mm512_cvtepi8_epi32((__m128i)(bytes)))
#define v_round(x) ((mask)_mm512_cvtps_epi32(x))
#define v_swap_pairs(x) _mm512_permute_ps(x, 0xb1)

/* The first and second halves of a and b, lane by lane in turn. */
INLINE void v_zip(vec a, vec b, vec *first, vec *second) {
    const mask order = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    *first = _mm512_permutex2var_ps(a, (__m512i)order, b);
    *second = _mm512_permutex2var_ps(a, (__m512i)(order + 8), b);
}

/* Four vectors of integers as one of bytes, in order. */
INLINE mask v_bytes(const mask values[4], bool is_signed) {
    const mask order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    __m512i a = _mm512_packs_epi32((__m512i)values[0], (__m512i)values[1]);
    __m512i b = _mm512_packs_epi32((__m512i)values[2], (__m512i)values[3]);
    return (mask)_mm512_permutexvar_epi32((__m512i)order, is_signed ? _mm512_packs_epi16(a, b)
                                                                    : _mm512_packus_epi16(a, b));
}

/* Adds to each lane the four products of its unsigned bytes in a and signed bytes in b. GCC 12
 * copies the sum twice around the intrinsic. */
INLINE mask v_dot_bytes(mask sum, mask a, mask b) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

#elif defined(__AVX2__)
#include <immintrin.h>
#define v_fma _mm256_fmadd_ps
#define v_max _mm256_max_ps
#define v_min _mm256_min_ps
#define v_sqrt _mm256_sqrt_ps
#define v_widen(halves) ((uvec)_mm256_cvtepu16_epi32((__m128i)(halves)))
#define v_widen_bytes(bytes) ((mask)_mm256_cvtepi8_epi32(_mm_cvtsi64_si128((int64_t)(bytes))))
#define v_round(x) ((mask)_mm256_cvtps_epi32(x))
#define v_swap_pairs(x) _mm256_permute_ps(x, 0xb1)

INLINE void v_zip(vec a, vec b, vec *first, vec *second) {
    vec low = _mm256_unpacklo_ps(a, b), high = _mm256_unpackhi_ps(a, b);
    *first = _mm256_permute2f128_ps(low, high, 0x20);
    *second = _mm256_permute2f128_ps(low, high, 0x31);
}

INLINE mask v_bytes(const mask values[4], bool is_signed) {
    const mask order = {0, 4, 1, 5, 2, 6, 3, 7};
    __m256i a = _mm256_packs_epi32((__m256i)values[0], (__m256i)values[1]);
    __m256i b = _mm256_packs_epi32((__m256i)values[2], (__m256i)values[3]);
    return (mask)_mm256_permutevar8x32_epi32(
        is_signed ? _mm256_packs_epi16(a, b) : _mm256_packus_epi16(a, b), (__m256i)order);
}

/* Pairs of products pass through 16 bits: see TG_MOST_STEPS. */
INLINE mask v_dot_bytes(mask sum, mask a, mask b) {
    __m256i pairs = _mm256_maddubs_epi16((__m256i)a, (__m256i)b);
    return sum + (mask)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
}

#else
#define v_widen(halves) __builtin_convertvector(halves, uvec)
#define v_widen_bytes(bytes) __builtin_convertvector(bytes, mask)

INLINE void v_zip(vec a, vec b, vec *first, vec *second) {
    *first = (vec){a[0], b[0], a[1], b[1]};
    *second = (vec){a[2], b[2], a[3], b[3]};
}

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
#define v_inverse _mm512_rcp14_ps /* finer than bf16 */
#define v_dot(sum, a, b) _mm512_dpbf16_ps(sum, (__m512bh)(a), (__m512bh)(b))
#else
enum { PACK = 1 };
#define v_inverse(x) (1 / (x))
#define v_dot(sum, a, b) v_fma((vec)(a), (vec)(b), sum)

/* To bf16: nearest, ties to even. */
INLINE half_vec v_narrow(vec x) {
    uvec bits = (uvec)x;
    return __builtin_convertvector((bits + 0x7fff + ((bits >> 16) & 1)) >> 16, half_vec);
}
#endif
