/* Element types, and conversions between the floating ones. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef enum {
    TG_F32,
    TG_BF16,
    TG_F16,
    TG_F64,
    TG_I8,
    TG_U8,
    TG_I16,
    TG_U16,
    TG_I32,
    TG_U32,
    TG_I64,
    TG_U64,
    TG_BOOL
} tg_dtype;

static inline size_t tg_dtype_size(tg_dtype type) {
    static const uint8_t sizes[] = {4, 2, 2, 8, 1, 1, 2, 2, 4, 4, 8, 8, 1};
    return sizes[type];
}

static inline float tg_float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t tg_bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float tg_from_bf16(uint16_t half) {
    return tg_float_of((uint32_t)half << 16);
}

/* Rounds to nearest, ties to even. */
static inline uint16_t tg_to_bf16(float value) {
    uint32_t bits = tg_bits_of(value);
    return (uint16_t)((bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
}
