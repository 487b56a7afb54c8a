/* A block's threads, as coroutines that yield at barriers. */
#include <algorithm>
#include <setjmp.h>
#include <string.h>
#include <ucontext.h>

#include "cuda_runtime.h"

using namespace emulator;

dim3 threadIdx, blockIdx, blockDim, gridDim;
__shared__ __align__(128) char tg_tile_memory[MOST_SHARED_BYTES];

enum { STACK_BYTES = 64 << 10 };
enum pause_reason { FINISHED, AT_WARP_BARRIER, AT_BLOCK_BARRIER };

static struct coroutine {
    jmp_buf place;
    bool made;
    pause_reason reason;
    unsigned shuffles;
} threads[MOST_THREADS];

static jmp_buf scheduler;
static const work *running;

static void yield(pause_reason reason) {
    threads[threadIdx.x].reason = reason;
    if (!_setjmp(threads[threadIdx.x].place))
        _longjmp(scheduler, 1);
}

static void serve() {
    for (;; yield(FINISHED)) {
        threads[threadIdx.x].shuffles = 0;
        (*running)();
    }
}

/* setcontext makes a system call, so it only starts a coroutine. */
static void start() {
    alignas(64) static char stacks[MOST_THREADS][STACK_BYTES + 64]; /* not all in one cache set */
    static ucontext_t context;
    threads[threadIdx.x].made = true;
    getcontext(&context);
    context.uc_stack = {stacks[threadIdx.x], 0, STACK_BYTES};
    makecontext(&context, serve, 0);
    setcontext(&context);
}

static pause_reason resume(unsigned thread) {
    threadIdx.x = thread;
    if (_setjmp(scheduler))
        return threads[threadIdx.x].reason;
    if (!threads[thread].made)
        start();
    _longjmp(threads[thread].place, 1);
}

/* Runs `count` things, which must all stop for the same reason. */
template <class Run> static pause_reason run_each(unsigned count, bool backwards, Run run) {
    pause_reason reason = run(backwards ? count - 1 : 0);
    for (unsigned i = 1; i < count; i++)
        require(run(backwards ? count - 1 - i : i) == reason, "every thread must reach a barrier");
    return reason;
}

static void run_block(bool backwards) {
    auto run_warp = [&](unsigned warp) {
        auto run_lane = [&](unsigned lane) { return resume(warp * LANES + lane); };
        pause_reason reason;
        do
            reason = run_each(LANES, backwards, run_lane);
        while (reason == AT_WARP_BARRIER);
        return reason;
    };
    while (run_each(blockDim.x / LANES, backwards, run_warp) != FINISHED) {
    }
}

void emulator::run_grid(dim3 grid, dim3 block, size_t shared_bytes, const work &kernel) {
    static unsigned launches;
    char *end = tg_tile_memory + shared_bytes;
    size_t margin = std::min<size_t>(MOST_SHARED_BYTES - shared_bytes, shared_bytes);
    gridDim = grid;
    blockDim = block;
    running = &kernel;
    launches++;
    for (unsigned left = grid.x * grid.y; left--;) {
        blockIdx = {left % grid.x, left / grid.x};
        memset(tg_tile_memory, 0xff, shared_bytes + margin);
        run_block((launches + left) % 2);
        require(std::all_of(end, end + margin, [](char byte) { return byte == '\xff'; }),
                "a block must stay inside its shared memory");
    }
}

void __syncthreads() {
    yield(AT_BLOCK_BARRIER);
}

void __syncwarp() {
    yield(AT_WARP_BARRIER);
}

/* A lane may post its next value before the others have read this one, so there are two boards. */
float __shfl_xor_sync(unsigned mask, float value, int distance) {
    static float boards[2][LANES];
    require(mask == ~0U && distance < LANES, "a shuffle must take one whole warp");
    float *board = boards[threads[threadIdx.x].shuffles++ % 2];
    board[threadIdx.x % LANES] = value;
    __syncwarp();
    return board[(threadIdx.x ^ distance) % LANES];
}
