/* The graph against dense matrices that are computed straight from the definitions. */
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "graph/graph.h"
#include "graph/tfidf.h"
#include "support/check.h"

enum { DOCUMENTS = 30, WORDS = 40, NODES = DOCUMENTS + WORDS, LONGEST = 50 };

typedef struct {
    double at[NODES][NODES];
} dense;

static size_t start[DOCUMENTS + 1];
static int32_t ids[DOCUMENTS * LONGEST];
static const tg_lists documents = {DOCUMENTS, start, ids};

/* Words repeat often; the first document is empty and the last word is unused. */
static int make_documents(void **state) {
    (void)state;
    tg_random random = {7};
    for (size_t d = 1; d < DOCUMENTS; d++) {
        start[d + 1] = start[d] + tg_random_below(&random, LONGEST);
        for (size_t at = start[d]; at < start[d + 1]; at++)
            ids[at] = (int32_t)tg_random_below(&random, 1 + tg_random_below(&random, WORDS - 1));
    }
    return 0;
}

static double occurrences(size_t first, size_t last, size_t word) {
    double count = 0;
    for (size_t at = first; at < last; at++)
        count += (size_t)ids[at] == word;
    return count;
}

static double naive_idf(size_t word) {
    double holders = 0;
    for (size_t d = 0; d < DOCUMENTS; d++)
        holders += occurrences(start[d], start[d + 1], word) > 0;
    return holders ? log(DOCUMENTS / holders) : 0;
}

static double naive_pmi(size_t i, size_t j, size_t window) {
    double windows = 0, with_i = 0, with_j = 0, with_both = 0;
    for (size_t d = 0; d < DOCUMENTS; d++)
        for (size_t first = start[d]; first == start[d] || first + window <= start[d + 1];
             first++) {
            size_t last = TG_MIN(first + window, start[d + 1]);
            bool has_i = occurrences(first, last, i) > 0, has_j = occurrences(first, last, j) > 0;
            windows++;
            with_i += has_i;
            with_j += has_j;
            with_both += has_i && has_j;
        }
    return i != j && with_both ? fmax(log(with_both * windows / (with_i * with_j)), 0) : 0;
}

static dense naive_adjacency(size_t window) {
    dense a = {0};
    for (size_t w = 0; w < WORDS; w++) {
        for (size_t d = 0; d < DOCUMENTS; d++)
            a.at[d][DOCUMENTS + w] = a.at[DOCUMENTS + w][d] =
                occurrences(start[d], start[d + 1], w) * naive_idf(w);
        for (size_t v = 0; v < WORDS; v++)
            a.at[DOCUMENTS + w][DOCUMENTS + v] = naive_pmi(w, v, window);
    }
    double degree[NODES] = {0};
    for (size_t i = 0; i < NODES; i++) {
        a.at[i][i] = 1;
        for (size_t j = 0; j < NODES; j++)
            degree[i] += a.at[i][j];
    }
    for (size_t i = 0; i < NODES; i++)
        for (size_t j = 0; j < NODES; j++)
            a.at[i][j] /= sqrt(degree[i] * degree[j]);
    return a;
}

static dense to_dense(const tg_csr *matrix) {
    dense result = {0};
    for (size_t r = 0; r < matrix->rows; r++)
        for (size_t e = matrix->start[r]; e < matrix->start[r + 1]; e++)
            result.at[r][matrix->column[e]] += matrix->value[e];
    return result;
}

static void adjacency_follows_the_definition(void **state) {
    (void)state;
    const size_t windows[] = {2, 5, 20, 100};
    for (size_t w = 0; w < TG_COUNT(windows); w++) {
        tg_graph graph;
        assert_ok(tg_graph_build(&documents, WORDS, (tg_pmi_settings){windows[w]}, 1 + (int)w,
                                 &graph, &test_error));
        dense actual = to_dense(&graph.adjacency), expected = naive_adjacency(windows[w]);
        for (size_t i = 0; i < NODES; i++)
            for (size_t j = 0; j < NODES; j++) {
                assert_near(actual.at[i][j], expected.at[i][j], 1e-6);
                assert_near(actual.at[i][j], actual.at[j][i], 0);
            }
        tg_graph_free(&graph);
    }
}

static void attached_documents_get_their_own_rows(void **state) {
    (void)state;
    enum { FIRST = 3, COUNT = 10 };
    tg_graph graph;
    tg_csr links;
    float self_loop[COUNT];
    tg_lists some = tg_lists_slice(&documents, FIRST, COUNT);
    assert_ok(tg_graph_build(&documents, WORDS, (tg_pmi_settings){5}, 1, &graph, &test_error));
    assert_ok(tg_graph_attach(&some, WORDS, graph.idf, graph.word_scale, 2, &links, self_loop,
                              &test_error));
    dense whole = to_dense(&graph.adjacency), attached = to_dense(&links);
    for (size_t d = 0; d < COUNT; d++) {
        assert_near(self_loop[d], whole.at[FIRST + d][FIRST + d], 0);
        for (size_t w = 0; w < WORDS; w++)
            assert_near(attached.at[d][w], whole.at[FIRST + d][DOCUMENTS + w], 0);
    }
    tg_csr_free(&links);
    tg_graph_free(&graph);
}

/* How many of word i's edges are stronger than its edge to j, or with `ties` at least as strong. */
static size_t stronger(const dense *pmi, size_t i, size_t j, bool ties) {
    size_t count = 0;
    for (size_t k = 0; k < WORDS; k++)
        count += pmi->at[i][k] > pmi->at[i][j] || (ties && pmi->at[i][k] == pmi->at[i][j]);
    return count;
}

static void the_cap_keeps_mutually_strong_edges(void **state) {
    (void)state;
    enum { CAP = 4 };
    tg_csr whole, capped;
    assert_ok(tg_pmi(&documents, WORDS, (tg_pmi_settings){5}, 1, &whole, &test_error));
    assert_ok(tg_pmi(&documents, WORDS, (tg_pmi_settings){5, CAP}, 2, &capped, &test_error));
    dense all = to_dense(&whole), kept = to_dense(&capped);
    for (size_t i = 0; i < WORDS; i++) {
        assert_in_range(capped.start[i + 1] - capped.start[i], 0, CAP);
        for (size_t j = 0; j < WORDS; j++) {
            assert_near(kept.at[i][j], kept.at[j][i], 0);
            if (stronger(&all, i, j, false) >= CAP)
                assert_near(kept.at[i][j], 0, 0);
            if (stronger(&all, i, j, true) <= CAP && stronger(&all, j, i, true) <= CAP)
                assert_near(kept.at[i][j], all.at[i][j], 0);
        }
    }
    tg_csr_free(&whole);
    tg_csr_free(&capped);
}

static void unit_rows_follow_the_definition(void **state) {
    (void)state;
    float idf[WORDS];
    for (size_t w = 0; w < WORDS; w++)
        idf[w] = (float)naive_idf(w);
    tg_csr rows;
    assert_ok(tg_unit_tfidf(&documents, WORDS, idf, 2, &rows, &test_error));
    dense actual = to_dense(&rows);
    for (size_t d = 0; d < DOCUMENTS; d++) {
        double expected[WORDS], length = 0;
        for (size_t w = 0; w < WORDS; w++) {
            double count = occurrences(start[d], start[d + 1], w);
            expected[w] = count ? (1 + log(count)) * idf[w] : 0;
            length = hypot(length, expected[w]);
        }
        for (size_t w = 0; w < WORDS; w++)
            assert_near(actual.at[d][w], length ? expected[w] / length : 0, 1e-6);
    }
    tg_csr_free(&rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(adjacency_follows_the_definition),
        cmocka_unit_test(attached_documents_get_their_own_rows),
        cmocka_unit_test(the_cap_keeps_mutually_strong_edges),
        cmocka_unit_test(unit_rows_follow_the_definition),
    };
    return cmocka_run_group_tests(tests, make_documents, NULL);
}
