/* Device memory, and the default stream's queue of work. */
#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cuda_runtime.h"

using namespace emulator;

enum { ALIGNMENT = 16, GRANTED_UNASKED = 48 << 10, MOST_BLOCKS_DOWN = 65535 };

static const size_t page = (size_t)sysconf(_SC_PAGESIZE);

static size_t round_up(size_t bytes, size_t step) {
    return (bytes + step - 1) / step * step;
}

/* It lies as near the end of its pages as the widest load allows. A real GPU aligns it better. */
struct allocation {
    char *pages;
    size_t bytes;

    char *limit() const {
        return pages + round_up(bytes, page);
    }
    char *start() const {
        return limit() - round_up(bytes, ALIGNMENT);
    }
    char *end() const {
        return start() + bytes;
    }
    void allow(int access) const {
        mprotect(pages, round_up(bytes, page), access);
    }
};

static std::recursive_mutex lock;
static std::map<const void *, allocation, std::greater<>> allocations;
static std::set<const void *> granted_more; /* kernels, of shared memory */
static std::deque<work> queue;
static size_t finished, allocated_bytes;

void emulator::require(bool holds, const char *rule) {
    if (holds)
        return;
    fprintf(stderr, "emulated GPU: %s\n", rule);
    abort();
}

void emulator::require_on_device(const void *memory, size_t bytes) {
    std::lock_guard held(lock);
    auto below = allocations.lower_bound(memory);
    require(!memory ||
                (below != allocations.end() && (const char *)memory + bytes <= below->second.end()),
            "an argument must lie inside device memory");
}

void emulator::enqueue(work task) {
    std::lock_guard held(lock);
    queue.push_back(std::move(task));
}

/* Runs the queue until `count` tasks have finished since the start, or it is empty. */
static cudaError_t run_until(size_t count) {
    std::lock_guard held(lock);
    for (auto &[start, memory] : allocations)
        memory.allow(PROT_READ | PROT_WRITE);
    for (; finished < count && !queue.empty(); finished++) {
        queue.front()();
        queue.pop_front();
    }
    for (auto &[start, memory] : allocations) {
        require(std::all_of(memory.end(), memory.limit(), [](char byte) { return byte == '\xff'; }),
                "a kernel must not write past an allocation");
        memory.allow(PROT_NONE);
    }
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t) {
    return run_until(SIZE_MAX);
}

cudaError_t cudaEventRecord(cudaEvent_t event) {
    std::lock_guard held(lock);
    *event = finished + queue.size();
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return run_until(*event);
}

cudaError_t cudaMalloc(void **out, size_t bytes) {
    std::lock_guard held(lock);
    const char *most = getenv("EMULATED_GPU_MEGABYTES");
    if (most && allocated_bytes + bytes > strtoul(most, nullptr, 10) * 1000000)
        return cudaErrorMemoryAllocation;
    allocation memory = {(char *)mmap(nullptr, round_up(bytes, page) + page, PROT_NONE,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                         bytes};
    if (memory.pages == MAP_FAILED)
        return cudaErrorMemoryAllocation;
    memory.allow(PROT_READ | PROT_WRITE);
    std::fill(memory.limit() - page, memory.limit(), '\xff');
    memory.allow(PROT_NONE);
    allocations[ *out = memory.start()] = memory;
    allocated_bytes += bytes;
    return cudaSuccess;
}

cudaError_t cudaFree(void *start) {
    std::lock_guard held(lock);
    cudaStreamSynchronize(nullptr);
    require(allocations.count(start), "only an allocation can be freed");
    allocation memory = allocations.extract(start).mapped();
    munmap(memory.pages, round_up(memory.bytes, page) + page);
    allocated_bytes -= memory.bytes;
    return cudaSuccess;
}

/* Whole pages are dropped, not written, so that a large arena costs only what is used of it. */
cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes) {
    require(value == 0, "memory can be filled only with zeros");
    require_on_device(memory, bytes);
    enqueue([=] {
        size_t head = std::min(bytes, -(uintptr_t)memory % page), tail = (bytes - head) % page;
        memset(memory, 0, head);
        madvise((char *)memory + head, bytes - head - tail, MADV_DONTNEED);
        memset((char *)memory + bytes - tail, 0, tail);
    });
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    require_on_device(kind == cudaMemcpyHostToDevice ? to : from, bytes);
    enqueue([=] { memcpy(to, from, bytes); });
    return cudaSuccess;
}

cudaError_t emulator::grant_shared_memory(const void *kernel, int bytes) {
    std::lock_guard held(lock);
    require(bytes == MOST_SHARED_BYTES, "a kernel can be granted only all the shared memory");
    granted_more.insert(kernel);
    return cudaSuccess;
}

cudaError_t emulator::launch(cudaLaunchConfig_t config, const void *kernel, work call) {
    std::lock_guard held(lock);
    dim3 grid = config.gridDim, block = config.blockDim;
    size_t shared = config.dynamicSmemBytes;
    require(grid.x && grid.y && grid.y <= MOST_BLOCKS_DOWN, "a grid must have a legal size");
    require(block.x && block.x % LANES == 0 && block.x <= MOST_THREADS && block.y == 1,
            "a block must be a row of whole warps");
    require(shared <= (granted_more.count(kernel) ? (size_t)MOST_SHARED_BYTES : GRANTED_UNASKED),
            "a kernel must be granted its shared memory");
    enqueue([=] { run_grid(grid, block, shared, call); });
    return cudaSuccess;
}
