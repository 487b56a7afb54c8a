#include "kernel/cuda.h"

#include <dlfcn.h>

/* The kernel table is no stable interface, so a module serves only its own version. */
#define MODULE "libtextgraft-cuda-" TG_VERSION ".so"

tg_status tg_cuda_open(tg_dtype compute, int threads, tg_device **out, tg_error *error) {
    void *module = dlopen(MODULE, RTLD_NOW); /* it stays loaded */
    __typeof__(tg_cuda_module_open) *open_device =
        module ? (__typeof__(open_device))dlsym(module, "tg_cuda_module_open") : NULL;
    if (!open_device)
        return tg_fail(error, TG_ERROR_DEVICE,
                       "the CUDA back end did not load (%s); build it with 'make cuda' and put it "
                       "on the library path, or use --device cpu",
                       dlerror());
    return open_device(compute, threads, out, error);
}
