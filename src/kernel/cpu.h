/* The CPU back end: oneDNN for dense products, and SIMD kernels for the rest. */
#pragma once

#include "kernel/kernel.h"

/* Each level needs the ones before it. Only the last computes in bf16. */
typedef enum { TG_ISA_PORTABLE, TG_ISA_AVX2, TG_ISA_AVX512, TG_ISA_AVX512_BF16 } tg_isa;

/* The highest level that the CPU, the system and ONEDNN_MAX_CPU_ISA allow. */
tg_isa tg_best_isa(void);

/* Whether a device at the best level has integer_product. */
bool tg_cpu_multiplies_bytes(void);

/* Opens a device at the best level up to `ceiling`. */
TG_MUST_USE tg_status tg_cpu_open(tg_isa ceiling, int threads, tg_device **out, tg_error *error);
