#include "graph/succession.h"

#include "base/memory.h"

/* Lists every edge, old and new, in the row of its target. With no storage yet, counts them two
 * places ahead, so that start[to + 1] can then be the row's cursor. */
static inline void place(tg_csr *by_target, int32_t from, int32_t to, float count) {
    if (!by_target->column)
        by_target->start[to + 2]++;
    else
        tg_csr_append(by_target, (size_t)to, (size_t)from, count);
}

static void place_edges(const tg_csr *graph, const tg_lists *sentences, bool directed,
                        tg_csr *by_target) {
    for (size_t from = 0; from < graph->rows; from++)
        for (size_t e = graph->start[from]; e < graph->start[from + 1]; e++)
            place(by_target, (int32_t)from, graph->column[e], graph->value[e]);
    for (size_t s = 0; s < sentences->count; s++) {
        const int32_t *words = tg_list(sentences, s);
        for (size_t at = 1; at < tg_list_size(sentences, s); at++) {
            place(by_target, words[at - 1], words[at], 1);
            if (!directed)
                place(by_target, words[at], words[at - 1], 1);
        }
    }
}

/* Sums each run of entries with one column, in place. */
static void merge_repeats(tg_csr *matrix) {
    for (size_t r = 0, from = 0; r < matrix->rows; r++) {
        size_t end = matrix->start[r + 1];
        tg_csr_begin_row(matrix, r);
        while (from < end) {
            int32_t column = matrix->column[from];
            double sum = 0;
            for (; from < end && matrix->column[from] == column; from++)
                sum += matrix->value[from];
            tg_csr_append(matrix, r, (size_t)column, (float)sum);
        }
    }
}

tg_status tg_succession_add(tg_csr *graph, const tg_lists *sentences, size_t words, bool directed,
                            tg_error *error) {
    tg_status status;
    tg_csr by_target = {words, words}, grown;
    TG_TRY(TG_NEW(by_target.start, words + 2, error));
    place_edges(graph, sentences, directed, &by_target);
    for (size_t w = 0; w < words; w++)
        by_target.start[w + 2] += by_target.start[w + 1];
    TG_TRY(TG_NEW(by_target.column, by_target.start[words + 1], error));
    TG_TRY(TG_NEW(by_target.value, by_target.start[words + 1], error));
    place_edges(graph, sentences, directed, &by_target);
    TG_TRY(tg_csr_transpose(&by_target, &grown, error)); /* which sorts each row */
    merge_repeats(&grown);
    tg_csr_free(graph);
    *graph = grown;
done:
    tg_csr_free(&by_target);
    return status;
}

void tg_succession_normalize(tg_csr *graph) {
    for (size_t r = 0; r < graph->rows; r++) {
        double sum = tg_csr_row_sum(graph, r);
        for (size_t e = graph->start[r]; e < graph->start[r + 1]; e++)
            graph->value[e] = (float)(graph->value[e] / sum);
    }
}
