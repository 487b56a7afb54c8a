#pragma once

#include "cuda_runtime.h"

struct __nv_bfloat16 {
    uint16_t bits;

    __nv_bfloat16() = default;
    explicit __nv_bfloat16(float value) : bits(isnan(value) ? 0x7fff : tg_to_bf16(value)) {
    }
    explicit operator float() const {
        return tg_from_bf16(bits);
    }
};
