/* What the CPU back end's files share. */
#pragma once

#include "kernel/kernel.h"

typedef struct {
    tg_device device;
    struct tg_products *products;
    void *scratch;
    size_t scratch_bytes;
} tg_cpu;

/* Working memory for one kernel call, 64-byte aligned and not zeroed. NULL records a failure. */
void *tg_cpu_scratch(tg_device *device, size_t bytes);

/* The threads worth waking for a pass over this many elements. */
static inline int tg_cpu_threads(const tg_device *device, size_t elements) {
    return elements < 16384 ? 1 : device->threads;
}

void tg_cpu_product(tg_device *device, tg_matrix out, tg_matrix a, tg_matrix b, const float *bias,
                    unsigned flags);
void tg_products_free(struct tg_products *products);

void tg_cpu_cross_entropy(tg_device *device, tg_loss loss, tg_matrix d_p, tg_matrix p,
                          tg_matrix target);
void tg_cpu_jensen_shannon(tg_device *device, tg_loss loss, tg_matrix d_p, tg_matrix d_q,
                           tg_matrix p, tg_matrix q);

/* Each fills in the kernels of simd/, as compiled for one instruction set. */
void tg_install_portable(tg_kernels *kernels);
void tg_install_avx2(tg_kernels *kernels);
void tg_install_avx512(tg_kernels *kernels);
void tg_install_avx512_bf16(tg_kernels *kernels);
