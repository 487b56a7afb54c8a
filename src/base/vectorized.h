/* Plain C loops, at the speed of the CPU that runs them. */
#pragma once

#include <limits.h> /* defines __GLIBC__ */

/* Compiles a function for each vector width; the loader picks one. It must hold no OpenMP region,
 * which would be compiled only once. Clang 14 hides such a function from other files. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define TG_VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define TG_VECTORIZED
#endif

/* For a helper of such a function, which is compiled for each width only if it is inlined. */
#define TG_INLINE inline __attribute__((always_inline))
