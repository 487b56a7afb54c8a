/* The products of cuBLASLt and cuSPARSE, as plain loops. */
#include "cublasLt.h"
#include "cuda_bf16.h"
#include "cusparse.h"

using namespace emulator;

namespace {

/* op(X) of a column-major X. */
struct operand {
    void *data;
    layout shape;
    bool turned = false;

    size_t rows() const {
        return turned ? shape.cols : shape.rows;
    }
    size_t cols() const {
        return turned ? shape.rows : shape.cols;
    }
    size_t index(size_t row, size_t col) const {
        return turned ? row * shape.pitch + col : col * shape.pitch + row;
    }
    float get(size_t row, size_t col) const {
        return shape.type == CUDA_R_32F ? ((float *)data)[index(row, col)]
                                        : (float)((__nv_bfloat16 *)data)[index(row, col)];
    }
    void set(size_t row, size_t col, float value) const {
        if (shape.type == CUDA_R_32F)
            ((float *)data)[index(row, col)] = value;
        else
            ((__nv_bfloat16 *)data)[index(row, col)] = __nv_bfloat16(value);
    }
    void require_sound(uint64_t alignment) const {
        require(alignment && (uintptr_t)data % alignment == 0, "an operand must be aligned");
        require((uint64_t)shape.pitch >= shape.rows, "columns must not overlap");
        require_on_device(data, shape.pitch * shape.cols * (shape.type == CUDA_R_32F ? 4 : 2));
    }
};

} // namespace

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t, layout *a,
                                              layout *b, layout *, layout *d, attributes *wishes,
                                              int, cublasLtMatmulHeuristicResult_t *choices,
                                              int *found) {
    require(a->type == b->type && (d->type == a->type || d->type == CUDA_R_32F),
            "a product's types must be a supported set");
    choices->algo = *wishes;
    *found = d->rows > 1 && d->cols > 1;
    return *found ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, attributes *task, const float *alpha, void *a_data,
                              layout *a_shape, void *b_data, layout *b_shape, const float *beta,
                              void *c_data, layout *c_shape, void *d_data, layout *d_shape,
                              const attributes *algorithm, void *workspace, size_t workspace_bytes,
                              cudaStream_t) {
    operand a = {a_data, *a_shape, task->of[CUBLASLT_MATMUL_DESC_TRANSA] == CUBLAS_OP_T};
    operand b = {b_data, *b_shape, task->of[CUBLASLT_MATMUL_DESC_TRANSB] == CUBLAS_OP_T};
    operand c = {c_data, *c_shape}, d = {d_data, *d_shape};
    operand bias = {(void *)task->of[CUBLASLT_MATMUL_DESC_BIAS_POINTER],
                    {d.shape.type, d.rows(), 1, (int64_t)d.rows()}};
    bool biased = task->of[CUBLASLT_MATMUL_DESC_EPILOGUE] == CUBLASLT_EPILOGUE_BIAS;
    require(a.cols() == b.rows() && d.rows() == a.rows() && d.cols() == b.cols(),
            "a product's shapes must agree");
    a.require_sound(algorithm->of[CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES]);
    b.require_sound(algorithm->of[CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES]);
    c.require_sound(algorithm->of[CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES]);
    d.require_sound(algorithm->of[CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES]);
    bias.require_sound(16);
    require(workspace && (uintptr_t)workspace % 256 == 0 &&
                workspace_bytes >= algorithm->of[CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES],
            "the workspace must be aligned, and as large as was promised");
    require_on_device(workspace, workspace_bytes);
    enqueue([=, scale = *alpha, kept = *beta] {
        memset(workspace, 0xff, 4096);
        for (size_t col = 0; col < d.cols(); col++)
            for (size_t row = 0; row < d.rows(); row++) {
                float sum = 0;
                for (size_t k = 0; k < a.cols(); k++)
                    sum += a.get(row, k) * b.get(k, col);
                d.set(row, col,
                      scale * sum + (kept != 0 ? kept * c.get(row, col) : 0) +
                          (biased ? bias.get(row, 0) : 0));
            }
    });
    return CUBLAS_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM(cusparseHandle_t, cusparseOperation_t, cusparseOperation_t,
                              const float *alpha, const compressed *left, const dense *right,
                              const float *beta, dense *result, cudaDataType, cusparseSpMMAlg_t,
                              void *buffer) {
    compressed a = *left;
    dense b = *right, c = *result;
    require(a.cols == b.rows && c.rows == a.rows && c.cols == b.cols,
            "a sparse product's shapes must agree");
    require_on_device(a.start, (a.rows + 1) * sizeof(int32_t));
    require_on_device(a.column, a.entries * sizeof *a.column);
    require_on_device(a.value, a.entries * sizeof *a.value);
    require_on_device(b.values, b.rows * b.pitch * sizeof(float));
    require_on_device(c.values, c.rows * c.pitch * sizeof(float));
    require_on_device(buffer);
    enqueue([=, scale = *alpha, kept = *beta] {
        auto *start = (const int32_t *)a.start;
        require(start[0] == 0 && (size_t)start[a.rows] == a.entries, "rows must span the entries");
        for (size_t row = 0; row < c.rows; row++)
            for (size_t col = 0; col < c.cols; col++) {
                float sum = 0, *out = (float *)c.values + row * c.pitch + col;
                for (int32_t e = start[row]; e < start[row + 1]; e++)
                    sum += a.value[e] * ((float *)b.values)[a.column[e] * b.pitch + col];
                *out = scale * sum + kept * *out;
            }
    });
    return CUSPARSE_STATUS_SUCCESS;
}
