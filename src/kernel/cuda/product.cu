/* Dense products, by cuBLASLt. Its matrices are column-major, so it sees each of ours transposed
 * and is asked for out^T = b^T a^T. Its bias then runs along our rows, as we need. */
#include "kernel/cuda/lanes.cuh"

enum { WORKSPACE_BYTES = 32 << 20, WIDEST_ALIGNMENT = 256 };

/* The library allocates these itself, since their sizes differ between its versions. */
struct layout : descriptor<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy> {
    layout(tg_device *device, tg_matrix x) {
        cudaDataType type = x.type == TG_BF16 ? CUDA_R_16BF : CUDA_R_32F;
        TG_GPU_CALL(device,
                    cublasLtMatrixLayoutCreate(&handle, type, x.cols, x.rows, (int64_t)x.cols));
    }
};

struct operation : descriptor<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy> {
    /* The bias, if any, has the type of the output. */
    operation(tg_device *device, unsigned flags, const void *bias) {
        auto set = [&](cublasLtMatmulDescAttributes_t name, auto value) {
            TG_GPU_CALL(device, cublasLtMatmulDescSetAttribute(handle, name, &value, sizeof value));
        };
        TG_GPU_CALL(device, cublasLtMatmulDescCreate(&handle, CUBLAS_COMPUTE_32F, CUDA_R_32F));
        set(CUBLASLT_MATMUL_DESC_TRANSA, flags & TG_TRANSPOSE_B ? CUBLAS_OP_T : CUBLAS_OP_N);
        set(CUBLASLT_MATMUL_DESC_TRANSB, flags & TG_TRANSPOSE_A ? CUBLAS_OP_T : CUBLAS_OP_N);
        if (bias) {
            set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
            set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
        }
    }
};

/* A view of some rows may start anywhere. */
static uint32_t alignment_of(tg_matrix x) {
    uint32_t bytes = WIDEST_ALIGNMENT;
    while ((uintptr_t)x.data % bytes)
        bytes /= 2;
    return bytes;
}

struct preference : descriptor<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy> {
    preference(tg_device *device, tg_matrix out, tg_matrix a, tg_matrix b) {
        auto set = [&](cublasLtMatmulPreferenceAttributes_t name, auto value) {
            TG_GPU_CALL(device,
                        cublasLtMatmulPreferenceSetAttribute(handle, name, &value, sizeof value));
        };
        TG_GPU_CALL(device, cublasLtMatmulPreferenceCreate(&handle));
        set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, (uint64_t)WORKSPACE_BYTES);
        /* A sum that is split must not round its parts to bf16. */
        set(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
            (uint32_t)CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
        set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment_of(b));
        set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment_of(a));
        set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment_of(out));
        set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment_of(out));
    }
};

/* False if the library has no algorithm for this case. It caches its choice for each shape. */
static bool multiply_by_library(tg_device *device, tg_matrix out, tg_matrix a, tg_matrix b,
                                const void *bias, unsigned flags) {
    cublasLtHandle_t blas = gpu_of(device)->blas;
    operation task(device, flags, bias);
    layout left(device, b), right(device, a), result(device, out);
    preference wishes(device, out, a, b);
    void *workspace = tg_gpu_scratch(device, TG_INNER_SCRATCH, WORKSPACE_BYTES);
    if (!workspace)
        return false;
    cublasLtMatmulHeuristicResult_t choice = {};
    int found = 0;
    cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(blas, task, left, right, result, result,
                                                           wishes, 1, &choice, &found);
    const float one = 1, kept = flags & TG_ACCUMULATE ? 1 : 0;
    if (status == CUBLAS_STATUS_SUCCESS)
        status = !found ? CUBLAS_STATUS_NOT_SUPPORTED
                        : cublasLtMatmul(blas, task, &one, b.data, left, a.data, right, &kept,
                                         out.data, result, out.data, result, &choice.algo,
                                         workspace, WORKSPACE_BYTES, nullptr);
    return status != CUBLAS_STATUS_NOT_SUPPORTED && tg_gpu_check(device, status);
}

/* For what the library declines. A warp takes one element of the output. */
static __global__ void multiply_plainly(tg_matrix out, tg_matrix a, tg_matrix b, tg_matrix bias,
                                        unsigned flags) {
    size_t at = thread_number() / WARP, row = at / out.cols, col = at % out.cols;
    if (row >= out.rows)
        return;
    bool turn_a = flags & TG_TRANSPOSE_A, turn_b = flags & TG_TRANSPOSE_B;
    float sum = 0;
    for (size_t k = threadIdx.x % WARP; k < (turn_a ? a.rows : a.cols); k += WARP)
        sum += read_one(a, turn_a ? k * a.cols + row : row * a.cols + k) *
               read_one(b, turn_b ? col * b.cols + k : k * b.cols + col);
    sum = team_sum(sum, WARP) + (bias.data ? read_one(bias, col) : 0);
    if (threadIdx.x % WARP == 0)
        write_one(out, at, sum + (flags & TG_ACCUMULATE ? read_one(out, at) : 0));
}

static __global__ void spread_bias(tg_matrix out, const float *bias, bool accumulate) {
    size_t at = thread_number();
    if (at < tg_matrix_count(out))
        write_one(out, at, bias[at % out.cols] + (accumulate ? read_one(out, at) : 0));
}

/* cuBLASLt promises no algorithm with a bias for every shape and pair of types. So it gets the bias
 * only in the case of an encoder's layers, and otherwise adds to an output that already has it. */
static bool takes_bias(tg_matrix out, tg_matrix a) {
    return out.type == a.type && out.rows > 1 && out.cols % PACK == 0 && a.cols % PACK == 0;
}

static void product(tg_device *device, tg_matrix out, tg_matrix a, tg_matrix b, const float *bias,
                    unsigned flags) {
    if (!tg_matrix_count(out))
        return;
    tg_matrix row = {nullptr, 1, out.cols, out.type};
    if (bias && takes_bias(out, a)) {
        row.data = tg_gpu_scratch(device, TG_OUTER_SCRATCH, tg_matrix_bytes(row));
        launch(device, grid_of_threads(row.cols), spread_bias, row, bias, false);
    } else if (bias) {
        launch(device, grid_of_threads(tg_matrix_count(out)), spread_bias, out, bias,
               (flags & TG_ACCUMULATE) != 0);
        flags |= TG_ACCUMULATE;
    }
    if (!tg_matrix_count(a) || !multiply_by_library(device, out, a, b, row.data, flags))
        launch(device, grid_of_threads(tg_matrix_count(out) * WARP), multiply_plainly, out, a, b,
               row, flags);
}

void tg_gpu_install_product(tg_kernels *kernels) {
    kernels->product = product;
}
