/* The loader picks each TG_VECTORIZED function by CPUID alone. Included before every source file,
 * this leaves it nothing wider than AVX2 to pick. */
#define target_clones(...) target_clones("avx2", "default")
