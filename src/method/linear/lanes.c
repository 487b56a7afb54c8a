#include "method/linear/lanes.h"

#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"

enum { ENTRIES_PER_TASK = 1 << 14, MOST_TASKS = 256, PREFETCH_AHEAD = 32, HUGE_PAGE = 1 << 21 };

tg_status tg_lanes_new(size_t count, tg_lanes **out, tg_error *error) {
    size_t size = TG_ROUND_UP((count + 1) * sizeof(tg_lanes), HUGE_PAGE);
    *out = count < SIZE_MAX / 2 / sizeof(tg_lanes) ? aligned_alloc(HUGE_PAGE, size) : NULL;
    if (!*out)
        return tg_out_of_memory(error);
#ifdef MADV_HUGEPAGE
    madvise(*out, size, MADV_HUGEPAGE); /* the rows are read at random */
#endif
    memset(*out, 0, size);
    return TG_OK;
}

TG_VECTORIZED static void multiply_rows(const tg_csr *matrix, size_t first, size_t last,
                                        const tg_lanes *restrict in, const float *gain,
                                        tg_lanes *restrict out) {
    const size_t *start = matrix->start;
    const int32_t *column = matrix->column;
    const float *value = matrix->value;
    size_t end = start[last];
    for (size_t r = first; r < last; r++) {
        float sum[TG_LANES] = {0};
        for (size_t e = start[r]; e < start[r + 1]; e++) {
            if (e + PREFETCH_AHEAD < end)
                __builtin_prefetch(&in[column[e + PREFETCH_AHEAD]]);
            const float *row = in[column[e]].lane;
            float factor = value ? value[e] : 1;
#pragma GCC unroll 4
            for (int l = 0; l < TG_LANES; l++)
                sum[l] += factor * row[l];
        }
        float scale = gain ? gain[r] : 1;
#pragma omp simd
        for (int l = 0; l < TG_LANES; l++)
            out[r].lane[l] = scale * sum[l];
    }
}

/* The first row of a task, when the tasks share the entries evenly. */
static size_t first_row(const tg_csr *matrix, size_t task, size_t tasks) {
    if (task == tasks)
        return matrix->rows;
    size_t entry = matrix->start[0] + tg_csr_entries(matrix) / tasks * task;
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

void tg_lanes_multiply(const tg_csr *matrix, const tg_lanes *in, const float *gain, tg_lanes *out,
                       int threads) {
    size_t tasks = TG_MIN(tg_csr_entries(matrix) / ENTRIES_PER_TASK + 1, (size_t)MOST_TASKS);
#pragma omp parallel for num_threads(threads) schedule(dynamic) if (tasks > 2)
    for (size_t task = 0; task < tasks; task++)
        multiply_rows(matrix, first_row(matrix, task, tasks), first_row(matrix, task + 1, tasks),
                      in, gain, out);
}
