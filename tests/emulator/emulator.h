/* A GPU for tests, on which the CUDA back end's own source runs. It is stricter than a real one:
 *
 * - Work is put off until the host waits for it, and only then can device memory be read at all.
 * - Kernels and libraries accept only device pointers.
 * - An allocation ends in bytes that read as NaN and must not change, and then in a guard page.
 * - Warps run one at a time, forwards or backwards, so a missing barrier changes the result.
 * - Every thread of a warp or block must reach its barrier.
 *
 * A broken rule ends the process. EMULATED_GPU_MEGABYTES limits the memory, and an empty
 * CUDA_VISIBLE_DEVICES hides the GPU. Nothing here says how fast or exact a real GPU is. */
#pragma once

#include <functional>
#include <stddef.h>

struct dim3 {
    unsigned x, y;
    dim3(unsigned across = 1, unsigned down = 1) : x(across), y(down) {
    }
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {

enum { LANES = 32, MOST_THREADS = 1024, MOST_SHARED_BYTES = 99 << 10 /* as on sm_86 */ };

using work = std::function<void()>;

template <class T> void destroy(T *descriptor) {
    delete descriptor;
}

/* ---- stream.cpp ---- */

void require(bool holds, const char *rule);
/* The bytes lie in one allocation. NULL passes. */
void require_on_device(const void *memory, size_t bytes = 0);
void enqueue(work task);

/* ---- threads.cpp ---- */

void run_grid(dim3 grid, dim3 block, size_t shared_bytes, const work &kernel);

} // namespace emulator
