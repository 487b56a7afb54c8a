/* Small matrices in shared memory, which a whole block fills and multiplies: on tensor cores in
 * bf16, and by plain loops in f32. Nothing here waits for the other warps; the caller does. */
#pragma once

#include "kernel/cuda/lanes.cuh"

#include <mma.h>
#include <type_traits>

/* Tensor cores take squares of FRAGMENT, which must start on a multiple of 32 bytes, with rows a
 * multiple of 16 bytes apart. The padding keeps to that, and spreads a column over the banks. */
enum { FRAGMENT = 16, TILE_PADDING = 8, TILE_THREADS = 128 };

extern __shared__ __align__(128) char tg_tile_memory[];

/* Both sides are multiples of FRAGMENT. */
template <class T> struct tile {
    int offset, rows, cols;

    __device__ int pitch() const {
        return cols + TILE_PADDING;
    }
    __device__ T *at(int row, int col) const {
        return (T *)(tg_tile_memory + offset) + row * pitch() + col;
    }
};

/* Lays tiles out one after another. The host does the same, to learn how much room they need. */
struct tile_space {
    int bytes = 0;

    template <class T> __host__ __device__ tile<T> take(int rows, int cols) {
        int offset = bytes;
        bytes += rows * (cols + TILE_PADDING) * (int)sizeof(T);
        return {offset, rows, cols};
    }
};

/* Part of a matrix in global memory. */
template <class T> struct view {
    T *data;
    size_t stride;
    int rows, cols;

    __device__ T *at(int row, int col) const {
        return data + row * stride + col;
    }
};

/* Shares a tile among the threads, `step` columns at a time. */
template <class T, class Action> INLINE void for_each_place(tile<T> x, int step, Action action) {
    int across = x.cols / step;
    for (int i = (int)threadIdx.x; i < x.rows * across; i += TILE_THREADS)
        action(i / across, i % across * step);
}

INLINE void clear(tile<float> x) {
    for_each_place(x, PACK, [&](int row, int col) { store_pack(x.at(row, col), PACK, {}); });
}

/* Fills `to` from (first_row, first_col) on, with zeros outside the view. `bias`, if any, is added
 * to each row. */
template <class T>
INLINE void stage(tile<T> to, view<T> from, int first_row, int first_col = 0,
                  const float *bias = nullptr) {
    for_each_place(to, PACK, [&](int row, int col) {
        pack values = {};
        int left = from.cols - first_col - col;
        if (first_row + row >= 0 && first_row + row < from.rows && left > 0) {
            values = load_pack(from.at(first_row + row, first_col + col), left);
            pack added = bias ? load_pack(bias + col, left) : pack{};
            EACH (e, PACK)
                values.at[e] += added.at[e];
        }
        store_pack(to.at(row, col), PACK, values);
    });
}

/* Writes as much of `from` as lies inside the view, from `first_row` on. */
template <class T> INLINE void unstage(view<T> to, int first_row, tile<float> from) {
    for_each_place(from, PACK, [&](int row, int col) {
        if (first_row + row < to.rows)
            store_pack(to.at(first_row + row, col), to.cols - col,
                       load_pack(from.at(row, col), PACK));
    });
}

/* out (+)= a b, as the tg_product_flag bits say. */
template <unsigned FLAGS> INLINE void multiply(tile<float> out, tile<float> a, tile<float> b) {
    for_each_place(out, 1, [&](int row, int col) {
        float sum = FLAGS & TG_ACCUMULATE ? *out.at(row, col) : 0;
        EACH (k, FLAGS & TG_TRANSPOSE_A ? a.rows : a.cols)
            sum += *(FLAGS & TG_TRANSPOSE_A ? a.at(k, row) : a.at(row, k)) *
                   *(FLAGS & TG_TRANSPOSE_B ? b.at(col, k) : b.at(k, col));
        *out.at(row, col) = sum;
    });
}

template <unsigned FLAGS> INLINE void multiply(tile<float> out, tile<bf16> a, tile<bf16> b) {
    using namespace nvcuda::wmma;
    constexpr bool turn_a = FLAGS & TG_TRANSPOSE_A, turn_b = FLAGS & TG_TRANSPOSE_B;
    using a_order = std::conditional_t<turn_a, col_major, row_major>;
    using b_order = std::conditional_t<turn_b, col_major, row_major>;
    int across = out.cols / FRAGMENT, count = out.rows / FRAGMENT * across;
    for (int i = (int)threadIdx.x / WARP; i < count; i += TILE_THREADS / WARP) {
        int row = i / across * FRAGMENT, col = i % across * FRAGMENT;
        fragment<matrix_a, FRAGMENT, FRAGMENT, FRAGMENT, bf16, a_order> left;
        fragment<matrix_b, FRAGMENT, FRAGMENT, FRAGMENT, bf16, b_order> right;
        fragment<accumulator, FRAGMENT, FRAGMENT, FRAGMENT, float> sum;
        if (FLAGS & TG_ACCUMULATE)
            load_matrix_sync(sum, out.at(row, col), out.pitch(), mem_row_major);
        else
            fill_fragment(sum, 0.0F);
        for (int k = 0; k < (turn_a ? a.rows : a.cols); k += FRAGMENT) {
            load_matrix_sync(left, turn_a ? a.at(k, row) : a.at(row, k), a.pitch());
            load_matrix_sync(right, turn_b ? b.at(col, k) : b.at(k, col), b.pitch());
            mma_sync(sum, left, right, sum);
        }
        store_matrix_sync(out.at(row, col), sum, out.pitch(), mem_row_major);
    }
}
