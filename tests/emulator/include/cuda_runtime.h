/* What the back end uses of CUDA's language and runtime. */
#pragma once

#include <math.h>
#include <stdlib.h>
#include <type_traits>

#include "emulator.h"

extern "C" {
#include "kernel/kernel.h"
}

/* ---- The language ---- */

#define __host__
#define __device__
#define __global__
#define __forceinline__ inline
#define __shared__ thread_local /* static in a function, yet allowed beside extern */
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __expf expf

void __syncthreads();
void __syncwarp();
float __shfl_xor_sync(unsigned mask, float value, int distance);

inline float rsqrtf(float x) {
    return 1 / sqrtf(x);
}

/* ---- The device ---- */

enum cudaError_t { cudaSuccess, cudaErrorMemoryAllocation, cudaErrorNoDevice };
enum cudaDataType { CUDA_R_32F, CUDA_R_16BF };

struct cudaDeviceProp {
    const char *name;
    int major, minor;
    size_t sharedMemPerBlockOptin;
};

inline const char *cudaGetErrorString(cudaError_t status) {
    const char *const reasons[] = {"no error", "out of memory", "the emulated GPU is hidden"};
    return reasons[status];
}

inline cudaError_t cudaGetDevice(int *) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible && !*visible ? cudaErrorNoDevice : cudaSuccess;
}

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) {
    *properties = {"the emulated GPU", 8, 6, emulator::MOST_SHARED_BYTES};
    return cudaSuccess;
}

/* ---- The stream. An event holds the number of tasks queued before it. ---- */

using cudaStream_t = std::nullptr_t;
using cudaEvent_t = size_t *;
enum { cudaEventDisableTiming };

cudaError_t cudaStreamSynchronize(cudaStream_t);
cudaError_t cudaEventRecord(cudaEvent_t event);
cudaError_t cudaEventSynchronize(cudaEvent_t event);

inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    *event = new size_t();
    return cudaSuccess;
}

inline void cudaEventDestroy(cudaEvent_t event) {
    delete event;
}

/* ---- Memory ---- */

enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };

cudaError_t cudaMalloc(void **out, size_t bytes);
cudaError_t cudaFree(void *start);
cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind);

inline cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    cudaMemcpyAsync(to, from, bytes, kind);
    return cudaStreamSynchronize(nullptr);
}

inline cudaError_t cudaMallocHost(void **out, size_t bytes) {
    return (*out = malloc(bytes)) ? cudaSuccess : cudaErrorMemoryAllocation;
}

inline void cudaFreeHost(void *memory) {
    free(memory);
}

/* ---- Kernels ---- */

enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
};

namespace emulator {

cudaError_t grant_shared_memory(const void *kernel, int bytes);
cudaError_t launch(cudaLaunchConfig_t config, const void *kernel, work call);

/* Every pointer among a kernel's arguments must be the device's. A new type must be listed. */
template <class T> void check(const T &x) {
    using std::is_same_v;
    auto all = [](const auto &...parts) { (check(parts), ...); };
    if constexpr (std::is_pointer_v<T>)
        require_on_device(x);
    else if constexpr (is_same_v<T, tg_matrix>)
        require_on_device(x.data, tg_matrix_bytes(x));
    else if constexpr (is_same_v<T, tg_sparse>)
        all(x.start, x.column, x.value, x.target);
    else if constexpr (is_same_v<T, tg_norm>)
        all(x.gain, x.bias, x.normalised, x.inverse_spread);
    else if constexpr (is_same_v<T, tg_attention>)
        all(x.start, x.qkv, x.positions, x.biases);
    else if constexpr (is_same_v<T, tg_cached_attention>)
        all(x.ranges, x.queries, x.keys, x.values, x.biases);
    else if constexpr (is_same_v<T, tg_adam_state>)
        all(x.master, x.gradient, x.first, x.second, x.rounded, x.rows);
    else if constexpr (is_same_v<T, tg_loss>)
        all(x.total);
    else
        static_assert(std::is_scalar_v<T> || is_same_v<T, tg_dropout> ||
                      is_same_v<T, tg_adam_step>);
    (void)all;
}

} // namespace emulator

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel kernel, cudaFuncAttribute, int bytes) {
    return emulator::grant_shared_memory((const void *)kernel, bytes);
}

template <class Kernel, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, Kernel kernel,
                               Arguments... arguments) {
    (emulator::check(arguments), ...);
    return emulator::launch(*config, (const void *)kernel, [=] { kernel(arguments...); });
}
