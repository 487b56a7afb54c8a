#include "tensor/csr.h"

#include "base/memory.h"

enum { PREFETCH_AHEAD = 32 };

tg_status tg_csr_new(size_t rows, size_t cols, size_t entries, tg_csr *out, tg_error *error) {
    tg_csr matrix = {rows, cols, tg_allocate(rows + 1, sizeof(size_t)),
                     tg_allocate_dense(entries, sizeof(int32_t)),
                     tg_allocate_dense(entries, sizeof(float))};
    if (!matrix.start || !matrix.column || !matrix.value) {
        tg_csr_free(&matrix);
        return tg_out_of_memory(error);
    }
    *out = matrix;
    return TG_OK;
}

size_t tg_csr_split(const tg_csr *matrix, size_t run, size_t runs) {
    if (run == runs)
        return matrix->rows;
    size_t entry = matrix->start[0] + tg_csr_entries(matrix) / runs * run;
    size_t low = 0;
    for (size_t high = matrix->rows; low < high;) {
        size_t middle = (low + high) / 2;
        if (matrix->start[middle] < entry)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Each thread takes a run of rows, and has its own place in every row of the result. */
typedef struct {
    const tg_csr *matrix;
    const size_t *sizes;
    size_t runs;
    size_t *cursors; /* [runs, cols] */
} transposition;

/* Moves the cursors over every entry, and writes it there unless `out` is NULL. */
static void deal_entries(const transposition *job, const tg_csr *out) {
    const tg_csr *matrix = job->matrix;
#pragma omp parallel for num_threads((int)job->runs) if (job->runs > 1)
    for (size_t run = 0; run < job->runs; run++) {
        size_t *cursors = job->cursors + run * matrix->cols;
        size_t last = tg_csr_split(matrix, run + 1, job->runs);
        size_t final = matrix->start[last] - 1;
        for (size_t r = tg_csr_split(matrix, run, job->runs); r < last; r++) {
            size_t end = job->sizes ? matrix->start[r] + job->sizes[r] : matrix->start[r + 1];
            for (size_t e = matrix->start[r]; e < end; e++) {
                size_t at = cursors[matrix->column[e]]++;
                if (out) {
                    size_t soon = cursors[matrix->column[TG_MIN(e + PREFETCH_AHEAD, final)]];
                    __builtin_prefetch(out->column + soon, 1);
                    __builtin_prefetch(out->value + soon, 1);
                    out->column[at] = (int32_t)r;
                    out->value[at] = matrix->value[e];
                }
            }
        }
    }
}

/* Turns the cursors from counts into places, and fills start[cols + 1]. */
static void place_cursors(const transposition *job, size_t *start) {
    size_t cols = job->matrix->cols;
    size_t total = 0;
    for (size_t c = 0; c < cols; start[++c] = total)
        for (size_t run = 0; run < job->runs; run++) {
            size_t count = job->cursors[run * cols + c];
            job->cursors[run * cols + c] = total;
            total += count;
        }
}

tg_status tg_csr_transpose_rows(const tg_csr *matrix, const size_t *sizes, int threads, tg_csr *out,
                                tg_error *error) {
    size_t entries = sizes ? 0 : tg_csr_entries(matrix);
    for (size_t r = 0; sizes && r < matrix->rows; r++)
        entries += sizes[r];
    /* With more runs than this, their cursors would outweigh the entries. */
    size_t most_runs = entries / (matrix->cols + 1) + 1;
    transposition job = {matrix, sizes, TG_MIN((size_t)threads, most_runs)};
    TG_CHECK(TG_NEW_DENSE(job.cursors, job.runs * matrix->cols, error));
    tg_status status = tg_csr_new(matrix->cols, matrix->rows, entries, out, error);
    if (status == TG_OK) {
        deal_entries(&job, NULL);
        place_cursors(&job, out->start);
        deal_entries(&job, out);
    }
    free(job.cursors);
    return status;
}

tg_status tg_csr_transpose(const tg_csr *matrix, tg_csr *out, tg_error *error) {
    return tg_csr_transpose_rows(matrix, NULL, 1, out, error);
}

void tg_csr_free(tg_csr *matrix) {
    free(matrix->start);
    free(matrix->column);
    free(matrix->value);
    *matrix = (tg_csr){0};
}
