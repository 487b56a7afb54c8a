/* Orthogonal iteration: a random basis Q becomes orthonormal(X^T X Q), round after round. */
#include "eval/projection/pca.h"

#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/vectorized.h"

enum { ROUNDS = 6, LANES = 16 };

/* What is left of a direction, once the earlier ones are taken out, is noise below this share. */
static const double LEAST_SHARE = 1e-10;

TG_VECTORIZED void tg_weigh_components(const float *weights, size_t stride,
                                       const tg_components *rows, size_t count,
                                       tg_components *out) {
    tg_components sum = {{0}};
    for (size_t i = 0; i < count; i++) {
        float weight = weights[i * stride];
#pragma GCC unroll 4 /* which keeps the sums in registers */
        for (size_t first = 0; first < TG_COMPONENTS; first += LANES)
            for (size_t c = 0; c < LANES; c++)
                sum.at[first + c] += weight * rows[i].at[first + c];
    }
    *out = sum;
}

/* Also scales the values into [-1, 1], so that no later square overflows. */
static void center(const float *vectors, size_t count, size_t width, double *mean, float *out) {
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < width; j++)
            mean[j] += vectors[i * width + j];
    for (size_t j = 0; j < width; j++)
        mean[j] /= (double)count;
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < width; j++)
            largest = TG_MAX(largest, fabs(vectors[i * width + j] - mean[j]));
    double scale = largest > 0 ? 1 / largest : 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < width; j++)
            out[i * width + j] = (float)((vectors[i * width + j] - mean[j]) * scale);
}

static double dot(const double *a, const double *b, size_t width) {
    double sum = 0;
    for (size_t j = 0; j < width; j++)
        sum += a[j] * b[j];
    return sum;
}

/* Gram-Schmidt over the columns of basis[width], in columns[TG_COMPONENTS, width]. A column that
 * adds no direction becomes zero. */
static void orthonormalize(tg_components *basis, size_t width, double *columns) {
    for (size_t c = 0; c < TG_COMPONENTS; c++) {
        double *column = columns + c * width;
        for (size_t j = 0; j < width; j++)
            column[j] = basis[j].at[c];
        double length = sqrt(dot(column, column, width));
        for (const double *earlier = columns; earlier < column; earlier += width) {
            double overlap = dot(column, earlier, width);
            for (size_t j = 0; j < width; j++)
                column[j] -= overlap * earlier[j];
        }
        double left = sqrt(dot(column, column, width));
        double scale = c < width && left > LEAST_SHARE * length ? 1 / left : 0;
        for (size_t j = 0; j < width; j++)
            basis[j].at[c] = (float)(column[j] *= scale);
    }
}

/* out[rows] = A in[cols], where A's entry (r, c) is matrix[r * row_step + c * col_step]. */
static void multiply(const float *matrix, size_t rows, size_t row_step, size_t cols,
                     size_t col_step, const tg_components *in, tg_components *out, int threads) {
#pragma omp parallel for num_threads(threads)
    for (size_t r = 0; r < rows; r++)
        tg_weigh_components(matrix + r * row_step, col_step, in, cols, &out[r]);
}

tg_status tg_principal_components(const float *vectors, size_t count, size_t width, uint64_t seed,
                                  int threads, tg_components *out, tg_error *error) {
    tg_status status;
    tg_arena arena = {0};
    float *centered;
    double *mean, *columns;
    tg_components *basis;
    TG_TRY(TG_ARENA_NEW(&arena, centered, count * width, error));
    TG_TRY(TG_ARENA_NEW(&arena, mean, width, error));
    TG_TRY(TG_ARENA_NEW(&arena, columns, TG_COMPONENTS * width, error));
    TG_TRY(TG_ARENA_NEW(&arena, basis, width, error));
    center(vectors, count, width, mean, centered);

    tg_random random = {seed};
    for (size_t j = 0; j < width; j++)
        for (size_t c = 0; c < TG_COMPONENTS; c++)
            basis[j].at[c] = (float)tg_random_normal(&random);
    for (int round = 0; round < ROUNDS; round++) {
        multiply(centered, count, width, width, 1, basis, out, threads);
        multiply(centered, width, 1, count, width, out, basis, threads);
        orthonormalize(basis, width, columns);
    }
    multiply(centered, count, width, width, 1, basis, out, threads);
done:
    tg_arena_free(&arena);
    return status;
}
