/* Loads, stores and functions built on isa.h. `left` is how many elements remain in the row: a
 * load gives zeros past it, and a store stops at it. */
#pragma once

#include "base/memory.h"
#include "kernel/cpu/device.h"
#include "kernel/simd/isa.h"

#define JOIN_(a, b) a##_##b
#define JOIN(a, b) JOIN_(a, b)
/* A name that is distinct in each instruction set's build. */
#define PER_ISA(name) JOIN(name, ISA)

void PER_ISA(tg_install_elementwise)(tg_kernels *kernels);
void PER_ISA(tg_install_norm)(tg_kernels *kernels);
void PER_ISA(tg_install_sparse)(tg_kernels *kernels);
void PER_ISA(tg_install_attention)(tg_kernels *kernels);
void PER_ISA(tg_install_decoding)(tg_kernels *kernels);
void PER_ISA(tg_install_adam)(tg_kernels *kernels);
void PER_ISA(tg_install_bytes)(tg_kernels *kernels);
void PER_ISA(tg_install_integer_product)(tg_kernels *kernels);

/* Compiles `statement` once for each floating type, so that its loops do not test the matrix's. */
#define WITH_CONSTANT_TYPE(matrix, statement) \
    do { \
        if ((matrix).type == TG_BF16) { \
            statement; \
        } else { \
            (matrix).type = TG_F32; \
            statement; \
        } \
    } while (0)

/* A long chain of dependent steps leaves the processor idle, so hot loops advance several. */
enum { ABREAST = 4 };
#define FOR_ABREAST(k) _Pragma("GCC unroll 4") for (size_t k = 0; (k) < ABREAST; (k)++)

/* The matrix, whose type is known to be this one. */
INLINE tg_matrix v_typed(tg_matrix x, tg_dtype type) {
    x.type = type;
    return x;
}

INLINE vec v_all(float value) {
    return value - (vec){0};
}

INLINE vec v_abs(vec x) {
    return (vec)((uvec)x & 0x7fffffff);
}

INLINE uvec v_lane_numbers(void) {
    static const uint32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    uvec lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return lanes;
}

/* x in the first `left` lanes, and `fill` in the rest. */
INLINE vec v_first(vec x, size_t left, float fill) {
    return left >= LANES ? x : v_select(v_lane_numbers() < (uint32_t)left, x, v_all(fill));
}

INLINE vec v_load_whole(const void *data, tg_dtype type, size_t at) {
    if (type == TG_BF16) {
        half_vec halves;
        memcpy(&halves, (const uint16_t *)data + at, sizeof halves);
        return (vec)(v_widen(halves) << 16);
    }
    vec x;
    memcpy(&x, (const float *)data + at, sizeof x);
    return x;
}

INLINE void v_store_whole(void *data, tg_dtype type, size_t at, vec x) {
    if (type == TG_BF16) {
        half_vec halves = v_narrow(x);
        memcpy((uint16_t *)data + at, &halves, sizeof halves);
    } else {
        memcpy((float *)data + at, &x, sizeof x);
    }
}

INLINE vec v_load(const void *data, tg_dtype type, size_t at, size_t left) {
    if (__builtin_expect(left >= LANES, 1))
        return v_load_whole(data, type, at);
    float part[LANES] = {0};
    memcpy(part, (const char *)data + at * tg_dtype_size(type), left * tg_dtype_size(type));
    return v_load_whole(part, type, 0);
}

INLINE void v_store(void *data, tg_dtype type, size_t at, size_t left, vec x) {
    if (__builtin_expect(left >= LANES, 1)) {
        v_store_whole(data, type, at, x);
        return;
    }
    float part[LANES];
    v_store_whole(part, type, 0, x);
    memcpy((char *)data + at * tg_dtype_size(type), part, left * tg_dtype_size(type));
}

#define v_read(matrix, at, left) v_load((matrix).data, (matrix).type, at, left)
#define v_write(matrix, at, left, x) v_store((matrix).data, (matrix).type, at, left, x)
/* For f32 working memory that is padded to whole vectors. */
#define v_get(floats, at) v_load_whole(floats, TG_F32, at)
#define v_put(floats, at, x) v_store_whole(floats, TG_F32, at, x)

/* A vector of the row that starts at element `row`, which may also hold bytes; zero past its end.
 */
INLINE vec v_read_padded(tg_matrix x, size_t row, size_t col) {
    if (x.type != TG_I8)
        return col + LANES <= x.cols ? v_load_whole(x.data, x.type, row + col)
               : col < x.cols        ? v_read(x, row + col, x.cols - col)
                                     : v_all(0);
    byte_vec bytes = {0};
    if (col + LANES <= x.cols)
        memcpy(&bytes, (const int8_t *)x.data + row + col, sizeof bytes);
    else if (col < x.cols)
        memcpy(&bytes, (const int8_t *)x.data + row + col, x.cols - col);
    return v_floats(v_widen_bytes(bytes));
}

/* Zipping the two halves of the rows, log2(LANES) times, transposes them. */
INLINE void v_transpose(vec out[LANES], const vec square[LANES]) {
    vec rows[LANES], zipped[LANES];
#pragma GCC unroll 16
    for (size_t r = 0; r < LANES; r++)
        rows[r] = square[r];
#pragma GCC unroll 4
    for (size_t round = 1; round < LANES; round *= 2) {
#pragma GCC unroll 8
        for (size_t r = 0; r < LANES / 2; r++)
            v_zip(rows[r], rows[r + LANES / 2], &zipped[2 * r], &zipped[2 * r + 1]);
#pragma GCC unroll 16
        for (size_t r = 0; r < LANES; r++)
            rows[r] = zipped[r];
    }
#pragma GCC unroll 16
    for (size_t r = 0; r < LANES; r++)
        out[r] = rows[r];
}

/* x times the dropout mask of the elements numbered from `index`. */
INLINE vec v_drop(vec x, tg_dropout dropout, size_t index) {
    if (!dropout.threshold)
        return x;
    uvec bits = v_lane_numbers() + (dropout.key + (uint32_t)index);
    TG_SCRAMBLE(bits);
    return v_select(bits >= dropout.threshold, x * dropout.scale, v_all(0));
}

/* 2^x for x <= 0, as 2^n 2^r with |r| <= 1/2. It bottoms out at 2^-86, whose products with other
 * small numbers are still not denormal. A `rough` result is good to 1e-4, which suits bf16. */
INLINE vec v_exp2(vec x, bool rough) {
    const float round_to_integer = 0x1.8p23F; /* leaves n in the low bits */
    x = v_max(v_all(-86), x);
    vec shifted = x + round_to_integer, r = x - (shifted - round_to_integer), series;
    if (rough) {
        series = v_fma(v_fma(r, v_all(0.0550089F), v_all(0.2422110F)), r, v_all(0.6932829F));
    } else { /* Taylor's: ln(2)^k / k! */
        series = v_fma(r, v_all(1.5403530e-4F), v_all(1.3333558e-3F));
        series = v_fma(series, r, v_all(9.6181291e-3F));
        series = v_fma(series, r, v_all(5.5504109e-2F));
        series = v_fma(series, r, v_all(0.24022651F));
        series = v_fma(series, r, v_all((float)M_LN2));
    }
    return v_fma(series, r, v_all(1)) * (vec)(((uvec)shifted + 127) << 23);
}

INLINE vec v_exp(vec x) {
    return v_exp2(x * (float)M_LOG2E, false);
}

/* Replaces row[0 .. count) by exp(scale * (x - largest)), zeroes the rest of its last vector, and
 * returns the factor that makes it a softmax. */
INLINE float v_exponentiate(float *row, size_t count, float scale) {
    vec largest = v_all(-INFINITY), sum = {0};
    for (size_t j = 0; j < count; j += LANES)
        largest = v_max(largest, v_first(v_get(row, j), count - j, -INFINITY));
    float top = v_largest(largest);
    for (size_t j = 0; j < count; j += LANES) {
        vec power = v_first(v_exp((v_get(row, j) - top) * scale), count - j, 0);
        v_put(row, j, power);
        sum += power;
    }
    return 1 / v_sum(sum);
}
