/* The CUDA back end. It is a module of its own, built from cuda/ and loaded only when it is asked
 * for, so the library neither needs NVIDIA's libraries nor waits for them as it starts. */
#pragma once

#include "kernel/kernel.h"

/* Opens a device that computes in `compute`, f32 or bf16. The threads serve the host's work. */
TG_MUST_USE tg_status tg_cuda_open(tg_dtype compute, int threads, tg_device **out, tg_error *error);

/* All that the module exports. */
TG_API tg_status tg_cuda_module_open(tg_dtype compute, int threads, tg_device **out,
                                     tg_error *error);
