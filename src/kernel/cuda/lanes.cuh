/* What kernels share: loads and stores of eight elements, and sums across threads. */
#pragma once

#include "kernel/cuda/device.cuh"

#include <cuda_bf16.h>

#define INLINE static __device__ __forceinline__
#define EACH(i, count) for (int i = 0; (i) < (count); (i)++)

/* ---- The vocabulary of formulas.h, for one float ---- */

typedef float vec;
#define v_all(value) ((float)(value))
#define v_abs fabsf
#define v_exp __expf
#define v_fma fmaf
#define v_sqrt sqrtf
#define v_inverse(x) (1 / (x))
#define v_select(condition, yes, no) ((condition) ? (yes) : (no))

/* As on the CPU, a NaN in the second argument gets through. */
INLINE float v_max(float a, float b) {
    return a > b ? a : b;
}

INLINE float v_min(float a, float b) {
    return a < b ? a : b;
}

/* ---- Packs. `left` is how many elements remain, if any: a load gives zeros past them, and a
 * store stops there. Whole packs move in wide accesses where their address allows. ---- */

typedef __nv_bfloat16 bf16;
enum { PACK = 8 };

struct pack {
    float at[PACK];
};

template <class T> struct alignas(sizeof(T) == 1 ? 8 : 16) stored_pack { T at[PACK]; };

template <class T> INLINE bool is_whole(const T *address, int64_t left) {
    return left >= PACK && (uintptr_t)address % alignof(stored_pack<T>) == 0;
}

template <class T> INLINE pack load_pack(const T *from, int64_t left) {
    pack values;
    if (is_whole(from, left)) {
        stored_pack<T> stored = *(const stored_pack<T> *)from;
        EACH (e, PACK)
            values.at[e] = (float)stored.at[e];
    } else {
        EACH (e, PACK)
            values.at[e] = e < left ? (float)from[e] : 0;
    }
    return values;
}

template <class T> INLINE void store_pack(T *to, int64_t left, const pack &values) {
    stored_pack<T> stored;
    EACH (e, PACK)
        stored.at[e] = T(values.at[e]);
    if (is_whole(to, left)) {
        *(stored_pack<T> *)to = stored;
        return;
    }
    EACH (e, PACK)
        if (e < left)
            to[e] = stored.at[e];
}

/* An absent matrix reads as zeros, and takes no writes. */
INLINE pack read_pack(tg_matrix x, size_t at, int64_t left) {
    if (!x.data)
        return {};
    return x.type == TG_BF16 ? load_pack((const bf16 *)x.data + at, left)
                             : load_pack((const float *)x.data + at, left);
}

INLINE void write_pack(tg_matrix x, size_t at, int64_t left, const pack &values) {
    if (x.data && x.type == TG_BF16)
        store_pack((bf16 *)x.data + at, left, values);
    else if (x.data)
        store_pack((float *)x.data + at, left, values);
}

INLINE float read_one(tg_matrix x, size_t at) {
    return x.type == TG_BF16 ? (float)((const bf16 *)x.data)[at] : ((const float *)x.data)[at];
}

INLINE void write_one(tg_matrix x, size_t at, float value) {
    if (x.type == TG_BF16)
        ((bf16 *)x.data)[at] = bf16(value);
    else
        ((float *)x.data)[at] = value;
}

INLINE int64_t remaining(size_t end, size_t at) {
    return (int64_t)end - (int64_t)at;
}

TG_SHARED size_t packs_in(size_t elements) {
    return TG_CEIL_DIV(elements, PACK);
}

/* x times the dropout mask of the elements numbered from `index`. */
INLINE pack drop(pack x, tg_dropout dropout, size_t index) {
    if (dropout.threshold)
        EACH (e, PACK) {
            bool kept = tg_dropout_bits(dropout.key, index + e) >= dropout.threshold;
            x.at[e] = kept ? x.at[e] * dropout.scale : 0;
        }
    return x;
}

/* The elements of a parameter that the optimiser visits, a pack at a time. */
struct visit {
    size_t at;
    int64_t left;
};

TG_SHARED size_t visit_count(const tg_adam_state &state) {
    return state.rows ? state.row_count * packs_in(state.master.cols)
                      : packs_in(tg_matrix_count(state.master));
}

INLINE visit nth_visit(const tg_adam_state &state, size_t index) {
    if (!state.rows)
        return {index * PACK, remaining(tg_matrix_count(state.master), index * PACK)};
    size_t cols = state.master.cols, col = index % packs_in(cols) * PACK;
    return {(size_t)state.rows[index / packs_in(cols)] * cols + col, remaining(cols, col)};
}

/* ---- Across threads. A team is 2^k neighbouring lanes; the whole warp must make the call. ---- */

INLINE size_t thread_number() {
    return (size_t)blockIdx.x * blockDim.x + threadIdx.x;
}

INLINE float team_sum(float value, int team) {
    for (int distance = team / 2; distance; distance /= 2)
        value += __shfl_xor_sync(~0U, value, distance);
    return value;
}

INLINE float team_largest(float value, int team) {
    for (int distance = team / 2; distance; distance /= 2)
        value = fmaxf(value, __shfl_xor_sync(~0U, value, distance));
    return value;
}
