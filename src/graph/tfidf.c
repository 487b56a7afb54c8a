#include "graph/tfidf.h"

#include <omp.h>

#include "base/memory.h"

/* Both passes use place[words], which is all zero between documents. */
static size_t count_distinct(const int32_t *ids, size_t size, uint32_t *place) {
    size_t distinct = 0;
    for (size_t at = 0; at < size; at++) {
        distinct += !place[ids[at]];
        place[ids[at]] = 1;
    }
    for (size_t at = 0; at < size; at++)
        place[ids[at]] = 0;
    return distinct;
}

static void fill_counts(const int32_t *ids, size_t size, uint32_t *place, int32_t *column,
                        float *count) {
    uint32_t distinct = 0;
    for (size_t at = 0; at < size; at++) {
        uint32_t seen = place[ids[at]];
        distinct += !seen;
        uint32_t entry = seen ? seen : distinct;
        place[ids[at]] = entry;
        column[entry - 1] = ids[at];
        count[entry - 1]++;
    }
    for (uint32_t e = 0; e < distinct; e++)
        place[column[e]] = 0;
}

tg_status tg_term_counts(const tg_lists *documents, size_t words, int threads, tg_csr *out,
                         tg_error *error) {
    size_t rows = documents->count;
    threads = rows > 1 ? threads : 1;
    tg_status status;
    uint32_t *places = NULL;
    tg_csr counts = {rows, words};
    TG_TRY(TG_NEW(places, words * threads, error));
    TG_TRY(TG_NEW(counts.start, rows + 1, error));
#pragma omp parallel for num_threads(threads) schedule(dynamic, 64)
    for (size_t d = 0; d < rows; d++)
        counts.start[d + 1] = count_distinct(tg_list(documents, d), tg_list_size(documents, d),
                                             places + words * omp_get_thread_num());
    for (size_t d = 0; d < rows; d++)
        counts.start[d + 1] += counts.start[d];
    TG_TRY(TG_NEW_DENSE(counts.column, counts.start[rows], error));
    TG_TRY(TG_NEW_DENSE(counts.value, counts.start[rows], error));
#pragma omp parallel for num_threads(threads) schedule(dynamic, 64)
    for (size_t d = 0; d < rows; d++)
        fill_counts(tg_list(documents, d), tg_list_size(documents, d),
                    places + words * omp_get_thread_num(), counts.column + counts.start[d],
                    counts.value + counts.start[d]);
    *out = counts;
done:
    if (status != TG_OK)
        tg_csr_free(&counts);
    free(places);
    return status;
}

tg_status tg_inverse_frequencies(const tg_csr *counts, float *idf, tg_error *error) {
    size_t *holders;
    TG_CHECK(TG_NEW(holders, counts->cols, error));
    for (size_t e = counts->start[0]; e < counts->start[counts->rows]; e++)
        holders[counts->column[e]]++;
    for (size_t w = 0; w < counts->cols; w++)
        idf[w] = holders[w] ? (float)log((double)counts->rows / (double)holders[w]) : 0;
    free(holders);
    return TG_OK;
}

tg_status tg_unit_tfidf(const tg_lists *documents, size_t words, const float *idf, int threads,
                        tg_csr *out, tg_error *error) {
    TG_CHECK(tg_term_counts(documents, words, threads, out, error));
#pragma omp parallel for num_threads(threads) if (out->rows > 1)
    for (size_t d = 0; d < out->rows; d++) {
        float squares = 0;
        for (size_t e = out->start[d]; e < out->start[d + 1]; e++) {
            out->value[e] = tg_damped_count((uint32_t)out->value[e]) * idf[out->column[e]];
            squares += out->value[e] * out->value[e];
        }
        float scale = tg_unit_scale(squares);
        for (size_t e = out->start[d]; e < out->start[d + 1]; e++)
            out->value[e] *= scale;
    }
    return TG_OK;
}
