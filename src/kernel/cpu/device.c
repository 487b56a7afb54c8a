#include "kernel/cpu/device.h"

#include <dnnl.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "kernel/cpu.h"

static const struct {
    const char *name;
    void (*install)(tg_kernels *);
    unsigned needs; /* oneDNN's feature bits */
} levels[] = {
    [TG_ISA_PORTABLE] = {"portable", tg_install_portable, 0},
#ifdef __x86_64__
    [TG_ISA_AVX2] = {"AVX2", tg_install_avx2, dnnl_cpu_isa_avx2},
    [TG_ISA_AVX512] = {"AVX-512", tg_install_avx512, dnnl_cpu_isa_avx512_core_vnni},
    [TG_ISA_AVX512_BF16] = {"AVX-512 bf16", tg_install_avx512_bf16, dnnl_cpu_isa_avx512_core_bf16},
#endif
};

static bool cpu_has(unsigned features) {
    return (dnnl_get_effective_cpu_isa() & features) == features;
}

tg_isa tg_best_isa(void) {
    size_t level = TG_COUNT(levels) - 1;
    while (!cpu_has(levels[level].needs))
        level--;
    return (tg_isa)level;
}

/* On AMX tiles, oneDNN's bf16 has four times the peak rate of bytes in vectors. */
bool tg_cpu_multiplies_bytes(void) {
    return tg_best_isa() >= TG_ISA_AVX2 && !cpu_has(dnnl_cpu_isa_avx512_core_amx);
}

static void *allocate(tg_device *device, size_t bytes) {
    void *memory =
        mmap(NULL, TG_MAX(bytes, 1), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        tg_device_fail(device, TG_ERROR_MEMORY, "out of memory: %zu MB more were needed",
                       TG_CEIL_DIV(bytes, 1000000));
        return NULL;
    }
    /* Products stride across rows, which small pages turn into TLB misses. Only a hint. */
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

static void release(tg_device *device, void *memory, size_t bytes) {
    (void)device;
    if (memory)
        munmap(memory, TG_MAX(bytes, 1));
}

static void copy(tg_device *device, void *to, const void *from, size_t bytes) {
    (void)device;
    if (bytes)
        memcpy(to, from, bytes);
}

static void zero(tg_device *device, void *memory, size_t bytes) {
    (void)device;
    memset(memory, 0, bytes);
}

void *tg_cpu_scratch(tg_device *device, size_t bytes) {
    tg_cpu *cpu = (tg_cpu *)device;
    if (!cpu->scratch || bytes > cpu->scratch_bytes) {
        release(device, cpu->scratch, cpu->scratch_bytes);
        cpu->scratch_bytes = 2 * bytes;
        cpu->scratch = allocate(device, cpu->scratch_bytes);
    }
    return cpu->scratch;
}

static void close_cpu(tg_device *device) {
    tg_cpu *cpu = (tg_cpu *)device;
    tg_products_free(cpu->products);
    release(device, cpu->scratch, cpu->scratch_bytes);
    free(cpu);
}

tg_status tg_cpu_open(tg_isa ceiling, int threads, tg_device **out, tg_error *error) {
    tg_isa best = tg_best_isa(), isa = TG_MIN(ceiling, best);
    tg_cpu *cpu;
    TG_CHECK(TG_NEW(cpu, 1, error));
    cpu->device = (tg_device){
        .kernels = {.allocate = allocate,
                    .release = release,
                    .upload = copy,
                    .download = copy,
                    .zero = zero,
                    .close = close_cpu,
                    .product = tg_cpu_product,
                    .cross_entropy = tg_cpu_cross_entropy,
                    .jensen_shannon = tg_cpu_jensen_shannon},
        .name = levels[isa].name,
        .compute = isa == TG_ISA_AVX512_BF16 ? TG_BF16 : TG_F32,
        .host_visible = true,
        .threads = threads,
    };
    levels[isa].install(&cpu->device.kernels);
    if (!tg_cpu_multiplies_bytes())
        cpu->device.kernels.integer_product = NULL;
    *out = &cpu->device;
    return TG_OK;
}
