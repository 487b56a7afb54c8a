#include "kernel/simd/vector.h"

void PER_ISA(tg_install)(tg_kernels *kernels) {
    PER_ISA(tg_install_elementwise)(kernels);
    PER_ISA(tg_install_norm)(kernels);
    PER_ISA(tg_install_sparse)(kernels);
    PER_ISA(tg_install_attention)(kernels);
    PER_ISA(tg_install_decoding)(kernels);
    PER_ISA(tg_install_adam)(kernels);
#ifdef __AVX2__
    PER_ISA(tg_install_bytes)(kernels);
    PER_ISA(tg_install_integer_product)(kernels);
#endif
}
