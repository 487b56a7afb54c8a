/* The graph of consecutive words, alias tables, and the matrices of anonymous walks. */
#include "base/memory.h"
#include "graph/succession.h"
#include "graph/walks.h"
#include "support/check.h"

enum { WORDS = 6, LENGTH = 4, SIDE = LENGTH + 1, CELLS = SIDE * SIDE };

/* The paper's table 1, with its words numbered from 0. */
static size_t paper_start[] = {0, 3, 8, 12, 17};
static int32_t paper_ids[] = {0, 1, 2, 3, 1, 2, 4, 3, 5, 4, 3, 2, 5, 0, 2, 4, 3};
static const tg_lists paper = {4, paper_start, paper_ids};
static const float paper_counts[WORDS][WORDS] = {{0, 1, 1, 0, 0, 0}, {0, 0, 2, 0, 0, 0},
                                                 {0, 0, 0, 0, 2, 0}, {0, 1, 1, 0, 0, 0},
                                                 {0, 0, 0, 3, 0, 0}, {1, 0, 0, 0, 1, 0}};

/* A self-loop at 1, unequal weights, a dead end at 3 if directed, and 4 and 5 on their own. */
static size_t awkward_start[] = {0, 9, 11, 12, 12};
static int32_t awkward_ids[] = {0, 1, 1, 2, 0, 1, 0, 1, 3, 2, 3, 4};
static const tg_lists awkward = {4, awkward_start, awkward_ids};

static tg_csr graph_of(const tg_lists *sentences, size_t words, bool directed) {
    tg_csr graph = {0};
    assert_ok(tg_succession_add(&graph, sentences, words, directed, &test_error));
    return graph;
}

static float weight_of(const tg_csr *graph, size_t from, size_t to) {
    for (size_t e = graph->start[from]; e < graph->start[from + 1]; e++)
        if ((size_t)graph->column[e] == to)
            return graph->value[e];
    return 0;
}

/* 200 sentences of 10 words, in which low numbers are commoner. */
static tg_lists random_sentences(size_t words) {
    static size_t start[201];
    static int32_t ids[2000];
    tg_random random = {7};
    for (size_t at = 0; at < TG_COUNT(ids); at++) {
        ids[at] = (int32_t)tg_random_below(&random, 1 + tg_random_below(&random, words));
        start[at / 10 + 1] = at + 1;
    }
    return (tg_lists){200, start, ids};
}

static void counts_the_papers_example(void **state) {
    (void)state;
    tg_csr directed = graph_of(&paper, WORDS, true), both = graph_of(&paper, WORDS, false);
    assert_int_equal(tg_csr_entries(&directed), 9);
    for (size_t i = 0; i < WORDS; i++)
        for (size_t j = 0; j < WORDS; j++) {
            assert_near(weight_of(&directed, i, j), paper_counts[i][j], 0);
            assert_near(weight_of(&both, i, j), paper_counts[i][j] + paper_counts[j][i], 0);
        }
    tg_succession_normalize(&both);
    assert_near(weight_of(&both, 4, 3), 3.0 / 6, 1e-7);
    tg_csr_free(&directed);
    tg_csr_free(&both);
}

static void extending_equals_building_at_once(void **state) {
    (void)state;
    tg_lists all = random_sentences(50);
    for (int directed = 0; directed < 2; directed++) {
        tg_csr whole = graph_of(&all, 50, directed), grown = {0};
        size_t words = 0;
        for (size_t s = 0; s < all.count; s++) {
            tg_lists one = tg_lists_slice(&all, s, 1);
            for (size_t at = 0; at < tg_list_size(&one, 0); at++)
                words = TG_MAX(words, (size_t)tg_list(&one, 0)[at] + 1);
            assert_ok(tg_succession_add(&grown, &one, words, directed, &test_error));
        }
        assert_ok(tg_succession_add(&grown, &(tg_lists){0}, 50, directed, &test_error));
        size_t entries = tg_csr_entries(&whole);
        assert_memory_equal(grown.start, whole.start, 51 * sizeof *whole.start);
        assert_memory_equal(grown.column, whole.column, entries * sizeof *whole.column);
        assert_memory_equal(grown.value, whole.value, entries * sizeof *whole.value);
        tg_csr_free(&whole);
        tg_csr_free(&grown);
    }
}

static void alias_cells_hold_the_exact_probabilities(void **state) {
    (void)state;
    tg_lists sentences = random_sentences(40);
    tg_csr graph = graph_of(&sentences, 40, true);
    tg_alias alias;
    assert_ok(tg_alias_build(&graph, &alias, &test_error));
    tg_succession_normalize(&graph);
    for (size_t from = 0; from < 40; from++) {
        double chance[41] = {0}, cells = alias.start[from + 1] - alias.start[from];
        for (size_t at = alias.start[from]; at < alias.start[from + 1]; at++) {
            tg_alias_cell cell = alias.cells[at];
            chance[cell.target[0]] += cell.threshold * 0x1p-32 / cells;
            chance[cell.target[1]] += (1 - cell.threshold * 0x1p-32) / cells;
        }
        for (size_t to = 0; to < 40; to++)
            assert_near(chance[to], weight_of(&graph, from, to), 1e-6);
    }

    size_t cell_count = alias.start[41];
    assert_true(tg_alias_is_sound(&alias, cell_count));
    assert_false(tg_alias_is_sound(&alias, cell_count - 1));
    alias.cells[3].target[1] = 41;
    assert_false(tg_alias_is_sound(&alias, cell_count));
    tg_alias_free(&alias);
    tg_csr_free(&graph);
}

/* How many distinct nodes the path meets before it first meets path[at]. */
static size_t anonymous_number(const size_t *path, size_t at) {
    unsigned seen = 0;
    for (size_t i = 0; path[i] != path[at]; i++)
        seen |= 1U << path[i];
    return (size_t)__builtin_popcount(seen);
}

/* Adds the expected counts of every continuation of path[0 .. steps], which has this chance. */
static void enumerate(const tg_csr *graph, size_t *path, size_t steps, double chance,
                      double counts[CELLS]) {
    size_t node = path[steps];
    for (size_t e = graph->start[node]; steps < LENGTH && e < graph->start[node + 1]; e++) {
        path[steps + 1] = (size_t)graph->column[e];
        counts[anonymous_number(path, steps) * SIDE + anonymous_number(path, steps + 1)] +=
            chance * graph->value[e];
        enumerate(graph, path, steps + 1, chance * graph->value[e], counts);
    }
}

static void assert_matches_enumeration(const tg_lists *sentences, bool directed, bool by_rows) {
    tg_csr graph = graph_of(sentences, WORDS, directed);
    tg_alias alias;
    float matrices[WORDS][CELLS];
    assert_ok(tg_alias_build(&graph, &alias, &test_error));
    tg_walk_from_all(&alias, (tg_walk_plan){LENGTH, 50001, by_rows}, 1, 1, matrices[0]);
    tg_succession_normalize(&graph);
    for (size_t node = 0; node < WORDS; node++) {
        double counts[CELLS] = {0}, sums[SIDE] = {0};
        enumerate(&graph, (size_t[SIDE]){node}, 0, 1, counts);
        for (size_t i = 0; i < CELLS; i++)
            sums[by_rows ? i / SIDE : 0] += counts[i];
        for (size_t i = 0; i < CELLS; i++) {
            double sum = sums[by_rows ? i / SIDE : 0];
            assert_near(matrices[node][i], counts[i] ? counts[i] / sum : 0, counts[i] ? 0.015 : 0);
        }
    }
    tg_alias_free(&alias);
    tg_csr_free(&graph);
}

static void matrices_match_exact_walk_probabilities(void **state) {
    (void)state;
    for (int directed = 0; directed < 2; directed++)
        for (int by_rows = 0; by_rows < 2; by_rows++) {
            assert_matches_enumeration(&paper, directed, by_rows);
            assert_matches_enumeration(&awkward, directed, by_rows);
        }
}

static void the_longest_walk_goes_round_a_cycle(void **state) {
    (void)state;
    enum { LONG_SIDE = TG_LONGEST_WALK + 1 };
    tg_csr graph = graph_of(&(tg_lists){1, (size_t[]){0, 4}, (int32_t[]){2, 0, 1, 2}}, 3, true);
    tg_alias alias;
    float matrix[LONG_SIDE][LONG_SIDE];
    assert_ok(tg_alias_build(&graph, &alias, &test_error));
    tg_walk_from(&alias, (tg_walk_plan){TG_LONGEST_WALK, 1, false}, &(int32_t){1}, 1,
                 &(tg_random){1}, matrix[0]);
    assert_near(matrix[0][1], 17.0 / 50, 1e-6);
    assert_near(matrix[1][2], 17.0 / 50, 1e-6);
    assert_near(matrix[2][0], 16.0 / 50, 1e-6);
    tg_alias_free(&alias);
    tg_csr_free(&graph);
}

static void the_seed_matters_and_the_thread_count_does_not(void **state) {
    (void)state;
    enum { MANY = 300 };
    static float one[MANY * CELLS], other[MANY * CELLS];
    tg_lists sentences = random_sentences(MANY);
    tg_csr graph = graph_of(&sentences, MANY, false);
    tg_alias alias;
    tg_walk_plan plan = {LENGTH, 7, true};
    assert_ok(tg_alias_build(&graph, &alias, &test_error));
    tg_walk_from_all(&alias, plan, 1, 1, one);
    tg_walk_from_all(&alias, plan, 1, 3, other);
    assert_memory_equal(one, other, sizeof one);
    tg_walk_from_all(&alias, plan, 2, 1, other);
    assert_memory_not_equal(one, other, sizeof one);
    tg_alias_free(&alias);
    tg_csr_free(&graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_the_papers_example),
        cmocka_unit_test(extending_equals_building_at_once),
        cmocka_unit_test(alias_cells_hold_the_exact_probabilities),
        cmocka_unit_test(matrices_match_exact_walk_probabilities),
        cmocka_unit_test(the_longest_walk_goes_round_a_cycle),
        cmocka_unit_test(the_seed_matters_and_the_thread_count_does_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
