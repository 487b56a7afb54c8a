/* cuSPARSE's product of compressed rows and a row-major matrix, in f32 with 32-bit indices. */
#pragma once

#include "cuda_runtime.h"

enum cusparseStatus_t { CUSPARSE_STATUS_SUCCESS };
enum cusparseOperation_t { CUSPARSE_OPERATION_NON_TRANSPOSE };
enum cusparseSpMMAlg_t { CUSPARSE_SPMM_CSR_ALG3 };

namespace emulator {

struct compressed {
    size_t rows, cols, entries;
    const void *start;
    const int32_t *column;
    const float *value;
};

struct dense {
    size_t rows, cols, pitch;
    void *values;
};

template <class Handle, class T> cusparseStatus_t describe(Handle *out, T value) {
    *out = new T(value);
    return CUSPARSE_STATUS_SUCCESS;
}

} // namespace emulator

using cusparseHandle_t = const int *;
using cusparseConstSpMatDescr_t = const emulator::compressed *;
using cusparseConstDnMatDescr_t = const emulator::dense *;
using cusparseDnMatDescr_t = emulator::dense *;

#define cusparseGetErrorString(status) "success"
#define cusparseCreate(out) emulator::describe(out, 0)
#define cusparseCreateConstCsr(out, rows, cols, entries, start, column, value, ...) \
    emulator::describe(out, emulator::compressed{rows, cols, entries, start, column, value})
#define cusparseCreateDnMat(out, rows, cols, pitch, values, ...) \
    emulator::describe(out, emulator::dense{rows, cols, pitch, values})
#define cusparseCreateConstDnMat cusparseCreateDnMat
#define cusparseDestroy emulator::destroy
#define cusparseDestroySpMat emulator::destroy<const emulator::compressed>
#define cusparseDestroyDnMat emulator::destroy<const emulator::dense>

template <class... Unused> cusparseStatus_t cusparseSpMM_bufferSize(const Unused &...) {
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM(cusparseHandle_t, cusparseOperation_t, cusparseOperation_t,
                              const float *alpha, cusparseConstSpMatDescr_t a,
                              cusparseConstDnMatDescr_t b, const float *beta,
                              cusparseDnMatDescr_t c, cudaDataType, cusparseSpMMAlg_t,
                              void *buffer);
