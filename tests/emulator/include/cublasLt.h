/* cuBLASLt's product as its header describes it: D = alpha op(A) op(B) + beta C + bias, all
 * column-major. It declines vectors, so that the back end's own way round that is tested too. */
#pragma once

#include "cuda_runtime.h"

enum cublasStatus_t { CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_NOT_SUPPORTED };
enum cublasComputeType_t { CUBLAS_COMPUTE_32F };
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T };
enum { CUBLASLT_EPILOGUE_BIAS = 4, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE = 2 };

enum cublasLtMatmulDescAttributes_t {
    CUBLASLT_MATMUL_DESC_TRANSA,
    CUBLASLT_MATMUL_DESC_TRANSB,
    CUBLASLT_MATMUL_DESC_EPILOGUE,
    CUBLASLT_MATMUL_DESC_BIAS_POINTER
};

enum cublasLtMatmulPreferenceAttributes_t {
    CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
    CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
    CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
    CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES,
    CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
    CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK
};

namespace emulator {

/* A descriptor's values, by attribute. */
struct attributes {
    uint64_t of[6];
};

struct layout {
    cudaDataType type;
    uint64_t rows, cols;
    int64_t pitch;
};

template <class T> cublasStatus_t create(T **out, T value = {}) {
    *out = new T(value);
    return CUBLAS_STATUS_SUCCESS;
}

inline cublasStatus_t set(attributes *all, int name, const void *value, size_t bytes) {
    memcpy(&all->of[name], value, bytes);
    return CUBLAS_STATUS_SUCCESS;
}

} // namespace emulator

using cublasLtHandle_t = emulator::attributes *;
using cublasLtMatmulDesc_t = emulator::attributes *;
using cublasLtMatmulPreference_t = emulator::attributes *;
using cublasLtMatrixLayout_t = emulator::layout *;

/* An algorithm relies on all that the preference allowed it. */
struct cublasLtMatmulHeuristicResult_t {
    emulator::attributes algo;
};

#define cublasLtGetStatusString(status) "not supported"
#define cublasLtCreate emulator::create
#define cublasLtMatmulPreferenceCreate emulator::create
#define cublasLtMatmulDescCreate(out, ...) emulator::create(out)
#define cublasLtMatrixLayoutCreate(out, ...) emulator::create(out, {__VA_ARGS__})
#define cublasLtMatmulPreferenceSetAttribute emulator::set
#define cublasLtMatmulDescSetAttribute emulator::set
#define cublasLtDestroy emulator::destroy
#define cublasLtMatmulPreferenceDestroy emulator::destroy<emulator::attributes>
#define cublasLtMatmulDescDestroy emulator::destroy<emulator::attributes>
#define cublasLtMatrixLayoutDestroy emulator::destroy<emulator::layout>

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t wishes, int wanted,
                                              cublasLtMatmulHeuristicResult_t *choices, int *found);
cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t task, const float *alpha,
                              void *a, cublasLtMatrixLayout_t, void *b, cublasLtMatrixLayout_t,
                              const float *beta, void *c, cublasLtMatrixLayout_t, void *d,
                              cublasLtMatrixLayout_t, const emulator::attributes *algorithm,
                              void *workspace, size_t workspace_bytes, cudaStream_t);
