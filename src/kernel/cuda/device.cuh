/* What the host code of the CUDA back end shares.
 *
 * Every device queues its work on CUDA's default stream. That one order lets a device use what
 * another has uploaded, as the callers of a model do with its weights. None of our kernels uses
 * atomics, so their sums come out the same in every run.
 *
 * tests/emulator compiles this folder for the CPU, and must supply whatever it uses of CUDA. */
#pragma once

#include <cublasLt.h>
#include <cuda_runtime.h>
#include <cusparse.h>
#include <initializer_list>
#include <math.h>

extern "C" {
#include "base/memory.h"
#include "kernel/cuda.h"
}

enum { WARP = 32, BLOCK = 256 };

/* Pinned host memory that uploads pass through, so that they need not wait for the GPU. */
enum { RING_PARTS = 4, RING_PART_BYTES = 4 << 20 };

struct tg_upload_ring {
    char *memory;
    cudaEvent_t copied[RING_PARTS]; /* the GPU has finished with this part */
    size_t part, used;              /* the part being filled, and its bytes so far */
};

/* A kernel's working memory. The inner one is for what it calls: a library, or the column sums. */
enum tg_scratch_level { TG_OUTER_SCRATCH, TG_INNER_SCRATCH, TG_SCRATCH_LEVELS };

struct tg_gpu {
    tg_device device;
    char name[300];
    size_t most_shared_bytes; /* of one block */
    tg_upload_ring ring;
    struct {
        void *memory;
        size_t bytes;
    } scratch[TG_SCRATCH_LEVELS];
    cublasLtHandle_t blas;
    cusparseHandle_t sparse; /* made when first needed */
};

static inline tg_gpu *gpu_of(tg_device *device) {
    return (tg_gpu *)device;
}

/* Each records a failure in the device, and tells whether the device is still sound. */
bool tg_gpu_check(tg_device *device, cudaError_t status);
bool tg_gpu_check(tg_device *device, cublasStatus_t status);
bool tg_gpu_check(tg_device *device, cusparseStatus_t status);

/* Makes a call to CUDA or one of its libraries, unless the device has failed. */
#define TG_GPU_CALL(device, call) (void)(tg_device_ok(device) && tg_gpu_check(device, call))

/* One of a library's descriptors, which is destroyed as it goes out of scope. */
template <class Handle, auto destroy> struct descriptor {
    Handle handle = nullptr;

    descriptor() = default;
    descriptor(const descriptor &) = delete;
    ~descriptor() {
        if (handle)
            destroy(handle);
    }
    operator Handle() const {
        return handle;
    }
};

/* Not zeroed, and good until the next request at its level. NULL if the device has failed. Growing
 * it waits for the GPU. */
char *tg_gpu_scratch(tg_device *device, tg_scratch_level level, size_t bytes);
/* Points each matrix at its own part of the outer scratch memory. False if the device has failed.
 */
bool tg_gpu_share_scratch(tg_device *device, std::initializer_list<tg_matrix *> matrices);

struct tg_grid {
    size_t blocks_across, blocks_down = 1;
    unsigned threads = BLOCK;
    size_t shared_bytes = 0;
};

static inline tg_grid grid_of_threads(size_t count) {
    return {TG_CEIL_DIV(count, BLOCK)};
}

/* Queues a kernel, unless the grid is empty or the device has failed. */
template <class... Parameters, class... Arguments>
void launch(tg_device *device, tg_grid grid, void (*kernel)(Parameters...),
            Arguments... arguments) {
    const size_t granted_unasked = 48 << 10;
    if (!grid.blocks_across)
        return;
    if (grid.shared_bytes > granted_unasked)
        TG_GPU_CALL(device,
                    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         (int)gpu_of(device)->most_shared_bytes));
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3((unsigned)grid.blocks_across, (unsigned)grid.blocks_down);
    config.blockDim = dim3(grid.threads);
    config.dynamicSmemBytes = grid.shared_bytes;
    TG_GPU_CALL(device, cudaLaunchKernelEx(&config, kernel, arguments...));
}

/* out (+)= the column sums of x, or of x times y if there is a y. `out` has one row. */
void tg_gpu_sum_columns(tg_device *device, tg_matrix out, tg_matrix x, tg_matrix y,
                        bool accumulate);

static inline tg_matrix float_row(float *values, size_t count) {
    return {values, 1, count, TG_F32};
}

/* Each file fills in its own kernels. */
void tg_gpu_install_product(tg_kernels *kernels);
void tg_gpu_install_sparse(tg_kernels *kernels);
void tg_gpu_install_elementwise(tg_kernels *kernels);
void tg_gpu_install_rows(tg_kernels *kernels);
void tg_gpu_install_sums(tg_kernels *kernels);
void tg_gpu_install_attention(tg_kernels *kernels);
void tg_gpu_install_attention_backward(tg_kernels *kernels);
void tg_gpu_install_decoding(tg_kernels *kernels);
