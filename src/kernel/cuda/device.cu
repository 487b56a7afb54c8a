/* Opening and closing a GPU, and its memory. */
#include "kernel/cuda/device.cuh"

#include <stdio.h>

enum { OLDEST_GENERATION = 8, ALIGNMENT = 256, MEGABYTE = 1000000 };

static bool check(tg_device *device, bool succeeded, const char *library, const char *reason) {
    if (!succeeded)
        tg_device_fail(device, TG_ERROR_DEVICE, "%s failed (%s); try --device cpu", library,
                       reason);
    return tg_device_ok(device);
}

bool tg_gpu_check(tg_device *device, cudaError_t status) {
    return check(device, status == cudaSuccess, "the GPU", cudaGetErrorString(status));
}

bool tg_gpu_check(tg_device *device, cublasStatus_t status) {
    return check(device, status == CUBLAS_STATUS_SUCCESS, "cuBLASLt",
                 cublasLtGetStatusString(status));
}

bool tg_gpu_check(tg_device *device, cusparseStatus_t status) {
    return check(device, status == CUSPARSE_STATUS_SUCCESS, "cuSPARSE",
                 cusparseGetErrorString(status));
}

static void zero(tg_device *device, void *memory, size_t bytes) {
    if (bytes)
        TG_GPU_CALL(device, cudaMemsetAsync(memory, 0, bytes));
}

static void *allocate(tg_device *device, size_t bytes) {
    void *memory = nullptr;
    cudaError_t status = cudaMalloc(&memory, TG_MAX(bytes, 1));
    if (status == cudaErrorMemoryAllocation)
        tg_device_fail(device, TG_ERROR_MEMORY,
                       "the GPU is out of memory: %zu MB more were needed; lower batch_tokens or "
                       "max_tokens, stop other programs on it, or use --device cpu",
                       TG_CEIL_DIV(bytes, MEGABYTE));
    tg_gpu_check(device, status);
    if (status != cudaSuccess)
        return nullptr;
    zero(device, memory, bytes);
    return memory;
}

static void release(tg_device *device, void *memory, size_t) {
    if (!memory)
        return;
    tg_gpu_check(device, cudaStreamSynchronize(nullptr));
    tg_gpu_check(device, cudaFree(memory));
}

/* Waits only if the host has run a whole ring ahead of the GPU. */
static void turn_ring(tg_device *device, tg_upload_ring *ring) {
    TG_GPU_CALL(device, cudaEventRecord(ring->copied[ring->part]));
    ring->part = (ring->part + 1) % RING_PARTS;
    ring->used = 0;
    TG_GPU_CALL(device, cudaEventSynchronize(ring->copied[ring->part]));
}

static void upload(tg_device *device, void *memory, const void *host, size_t bytes) {
    tg_upload_ring *ring = &gpu_of(device)->ring;
    for (size_t done = 0; done < bytes && tg_device_ok(device);) {
        size_t count = TG_MIN(bytes - done, RING_PART_BYTES - ring->used);
        char *pinned = ring->memory + ring->part * RING_PART_BYTES + ring->used;
        memcpy(pinned, (const char *)host + done, count);
        TG_GPU_CALL(device,
                    cudaMemcpyAsync((char *)memory + done, pinned, count, cudaMemcpyHostToDevice));
        done += count;
        ring->used += TG_ROUND_UP(count, ALIGNMENT);
        if (ring->used == RING_PART_BYTES)
            turn_ring(device, ring);
    }
}

static void download(tg_device *device, void *host, const void *memory, size_t bytes) {
    if (bytes)
        TG_GPU_CALL(device, cudaMemcpy(host, memory, bytes, cudaMemcpyDeviceToHost));
}

char *tg_gpu_scratch(tg_device *device, tg_scratch_level level, size_t bytes) {
    auto *scratch = &gpu_of(device)->scratch[level];
    if (tg_device_ok(device) && (!scratch->memory || bytes > scratch->bytes)) {
        release(device, scratch->memory, scratch->bytes);
        scratch->bytes = bytes + bytes / 2;
        scratch->memory = allocate(device, scratch->bytes);
    }
    return tg_device_ok(device) ? (char *)scratch->memory : nullptr;
}

bool tg_gpu_share_scratch(tg_device *device, std::initializer_list<tg_matrix *> matrices) {
    size_t bytes = 0;
    for (const tg_matrix *x : matrices)
        bytes += TG_ROUND_UP(tg_matrix_bytes(*x), ALIGNMENT);
    char *next = tg_gpu_scratch(device, TG_OUTER_SCRATCH, bytes);
    if (!next)
        return false;
    for (tg_matrix *x : matrices) {
        x->data = next;
        next += TG_ROUND_UP(tg_matrix_bytes(*x), ALIGNMENT);
    }
    return true;
}

static void close_gpu(tg_device *device) {
    tg_gpu *gpu = gpu_of(device);
    cudaStreamSynchronize(nullptr);
    for (auto scratch : gpu->scratch)
        release(device, scratch.memory, scratch.bytes);
    for (cudaEvent_t event : gpu->ring.copied)
        if (event)
            cudaEventDestroy(event);
    if (gpu->ring.memory)
        cudaFreeHost(gpu->ring.memory);
    if (gpu->blas)
        cublasLtDestroy(gpu->blas);
    if (gpu->sparse)
        cusparseDestroy(gpu->sparse);
    free(gpu);
}

static tg_status find_gpu(cudaDeviceProp *properties, tg_error *error) {
    int index = 0;
    cudaError_t status = cudaGetDevice(&index);
    if (status == cudaSuccess)
        status = cudaGetDeviceProperties(properties, index);
    if (status != cudaSuccess)
        return tg_fail(error, TG_ERROR_DEVICE,
                       "there is no GPU to use (%s); check nvidia-smi and CUDA_VISIBLE_DEVICES, or "
                       "use --device cpu",
                       cudaGetErrorString(status));
    if (properties->major < OLDEST_GENERATION)
        return tg_fail(error, TG_ERROR_DEVICE,
                       "the %s has compute capability %d.%d, and %d.0 is needed; use --device cpu",
                       properties->name, properties->major, properties->minor, OLDEST_GENERATION);
    return TG_OK;
}

static tg_kernels kernel_table() {
    tg_kernels kernels = {allocate, release, upload, download, zero, close_gpu};
    tg_gpu_install_product(&kernels);
    tg_gpu_install_sparse(&kernels);
    tg_gpu_install_elementwise(&kernels);
    tg_gpu_install_rows(&kernels);
    tg_gpu_install_sums(&kernels);
    tg_gpu_install_attention(&kernels);
    tg_gpu_install_attention_backward(&kernels);
    tg_gpu_install_decoding(&kernels);
    return kernels;
}

tg_status tg_cuda_module_open(tg_dtype compute, int threads, tg_device **out, tg_error *error) {
    cudaDeviceProp properties;
    TG_CHECK(find_gpu(&properties, error));
    auto *gpu = (tg_gpu *)tg_allocate(1, sizeof(tg_gpu));
    if (!gpu)
        return tg_out_of_memory(error);
    tg_device *device = &gpu->device;
    *device = {kernel_table(), gpu->name, compute, false, threads};
    snprintf(gpu->name, sizeof gpu->name, "%s in %s", properties.name,
             compute == TG_BF16 ? "bf16" : "f32");
    gpu->most_shared_bytes = properties.sharedMemPerBlockOptin;

    TG_GPU_CALL(device, cudaMallocHost((void **)&gpu->ring.memory, RING_PARTS * RING_PART_BYTES));
    for (cudaEvent_t &event : gpu->ring.copied)
        TG_GPU_CALL(device, cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    TG_GPU_CALL(device, cublasLtCreate(&gpu->blas));
    tg_status status = tg_device_check(device, error);
    if (status == TG_OK)
        *out = device;
    else
        close_gpu(device);
    return status;
}
