/* Tensor cores. A warp's first lane holds all of each fragment, and does all the work. */
#pragma once

#include "cuda_runtime.h"

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major };
enum { SIDE = 16 };

template <class Use, int M, int N, int K, class T, class Order = row_major> struct fragment {
    static_assert(M == SIDE && N == SIDE && K == SIDE);
    float at[SIDE][SIDE];
};

template <class Action> void each_cell(Action action) {
    if (threadIdx.x % emulator::LANES == 0)
        for (int row = 0; row < SIDE; row++)
            for (int col = 0; col < SIDE; col++)
                action(row, col);
}

template <class T> void require_aligned(const T *memory, unsigned pitch) {
    emulator::require((uintptr_t)memory % 32 == 0 && pitch * sizeof(T) % 16 == 0,
                      "a fragment must start on 32 bytes, and its rows on 16");
}

template <class Use, class T, class Order>
void load_matrix_sync(fragment<Use, SIDE, SIDE, SIDE, T, Order> &x, const T *from, unsigned pitch,
                      layout_t = mem_row_major) {
    constexpr bool turned = std::is_same_v<Order, col_major>;
    require_aligned(from, pitch);
    each_cell([&](int row, int col) {
        x.at[row][col] = (float)from[turned ? col * pitch + row : row * pitch + col];
    });
}

using sums = fragment<accumulator, SIDE, SIDE, SIDE, float>;

inline void fill_fragment(sums &x, float value) {
    each_cell([&](int row, int col) { x.at[row][col] = value; });
}

template <class A, class B> void mma_sync(sums &out, const A &a, const B &b, const sums &added) {
    each_cell([&](int row, int col) {
        float sum = added.at[row][col];
        for (int k = 0; k < SIDE; k++)
            sum += a.at[row][k] * b.at[k][col];
        out.at[row][col] = sum;
    });
}

inline void store_matrix_sync(float *to, const sums &x, unsigned pitch, layout_t) {
    require_aligned(to, pitch);
    __syncwarp();
    each_cell([&](int row, int col) { to[row * pitch + col] = x.at[row][col]; });
}

} // namespace nvcuda::wmma
