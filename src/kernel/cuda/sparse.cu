/* Sparse times dense. A step over the whole graph goes to cuSPARSE, which balances its very uneven
 * rows. Look-ups, pooling and scattering need what it lacks: bytes, and chosen output rows. */
#include "kernel/cuda/lanes.cuh"

/* Rows of at least this many entries, on average, are long. */
enum { LONG_ROW = 4, LONG_ROW_TEAM = 8 };

/* A team of lanes shares the entries behind one pack of the output. */
static __global__ void combine_rows(tg_matrix out, tg_sparse a, tg_matrix b, bool accumulate,
                                    int team) {
    size_t task = thread_number() / team, member = threadIdx.x % team;
    size_t row = task / packs_in(out.cols), col = task % packs_in(out.cols) * PACK;
    int64_t left = remaining(out.cols, col);
    pack sum = {};
    if (row < a.rows)
        for (size_t entry = a.start[row] + member; entry < a.start[row + 1]; entry += team) {
            size_t from = (size_t)a.column[entry] * b.cols + col;
            pack values = b.type == TG_I8 ? load_pack((const int8_t *)b.data + from, left)
                                          : read_pack(b, from, left);
            EACH (e, PACK)
                sum.at[e] += a.value[entry] * values.at[e];
        }
    for (float &value : sum.at)
        value = team_sum(value, team);
    if (row >= a.rows || member > 0)
        return;
    size_t at = (a.target ? (size_t)a.target[row] : row) * out.cols + col;
    pack earlier = accumulate ? read_pack(out, at, left) : pack{};
    EACH (e, PACK)
        sum.at[e] += earlier.at[e];
    write_pack(out, at, left, sum);
}

static __global__ void narrow_starts(int32_t *narrow, tg_sparse a) {
    if (thread_number() <= a.rows)
        narrow[thread_number()] = (int32_t)a.start[thread_number()];
}

/* out = a b, all in f32. Of the algorithms for compressed rows, only the third is meant to give the
 * same sums in every run, and it does from CUDA 13.1 on. */
static void multiply_floats(tg_device *device, tg_matrix out, tg_sparse a, const void *starts,
                            tg_matrix b) {
    const cusparseOperation_t as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
    const cusparseSpMMAlg_t algorithm = CUSPARSE_SPMM_CSR_ALG3;
    const float one = 1, zero = 0;
    cusparseHandle_t &library = gpu_of(device)->sparse;
    descriptor<cusparseConstSpMatDescr_t, cusparseDestroySpMat> left;
    descriptor<cusparseConstDnMatDescr_t, cusparseDestroyDnMat> right;
    descriptor<cusparseDnMatDescr_t, cusparseDestroyDnMat> result;
    size_t bytes = 0;
    if (!library)
        TG_GPU_CALL(device, cusparseCreate(&library));
    TG_GPU_CALL(device,
                cusparseCreateConstCsr(&left.handle, a.rows, b.rows, a.entries, starts, a.column,
                                       a.value, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                       CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    TG_GPU_CALL(device, cusparseCreateConstDnMat(&right.handle, b.rows, b.cols, b.cols, b.data,
                                                 CUDA_R_32F, CUSPARSE_ORDER_ROW));
    TG_GPU_CALL(device, cusparseCreateDnMat(&result.handle, out.rows, out.cols, out.cols, out.data,
                                            CUDA_R_32F, CUSPARSE_ORDER_ROW));
    TG_GPU_CALL(device, cusparseSpMM_bufferSize(library, as_is, as_is, &one, left, right, &zero,
                                                result, CUDA_R_32F, algorithm, &bytes));
    void *buffer = tg_gpu_scratch(device, TG_INNER_SCRATCH, bytes);
    TG_GPU_CALL(device, cusparseSpMM(library, as_is, as_is, &one, left, right, &zero, result,
                                     CUDA_R_32F, algorithm, buffer));
}

/* cuSPARSE wants one type for both operands and one width for both indices. Converting the states
 * costs little beside the product, and leaves the edges' weights unrounded. */
static void propagate(tg_device *device, tg_matrix out, tg_sparse a, tg_matrix b, bool accumulate) {
    tg_matrix states = {nullptr, b.rows, b.cols, TG_F32}, result = states;
    tg_matrix starts = {nullptr, 1, a.rows + 1, TG_I32};
    if (!tg_gpu_share_scratch(device, {&states, &result, &starts}))
        return;
    launch(device, grid_of_threads(a.rows + 1), narrow_starts, (int32_t *)starts.data, a);
    device->kernels.blend(device, states, 1, b, 0, {});
    /* The product may scale the result's contents by zero, which would not clear a stale NaN. */
    device->kernels.zero(device, result.data, tg_matrix_bytes(result));
    multiply_floats(device, result, a, starts.data, states);
    device->kernels.blend(device, out, 1, result, 1, accumulate ? out : tg_matrix{});
}

static void sparse_product(tg_device *device, tg_matrix out, tg_sparse a, tg_matrix b,
                           bool accumulate) {
    bool long_rows = a.entries > LONG_ROW * a.rows;
    bool graph = long_rows && a.rows == b.rows && !a.target && b.type != TG_I8 && b.cols > 1;
    if (graph && a.entries < INT32_MAX) {
        propagate(device, out, a, b, accumulate);
        return;
    }
    int team = long_rows ? LONG_ROW_TEAM : 1;
    launch(device, grid_of_threads(a.rows * packs_in(out.cols) * team), combine_rows, out, a, b,
           accumulate, team);
}

void tg_gpu_install_sparse(tg_kernels *kernels) {
    kernels->sparse_product = sparse_product;
}
