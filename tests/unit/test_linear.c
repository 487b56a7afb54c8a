/* The parts of the linear methods, against their definitions. */
#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "method/kinship.h"
#include "method/linear/learner.h"
#include "method/linear/predict.h"
#include "support/check.h"

enum { TEXTS = 240, CLASSES = 19, TEXT_BYTES = 160, WORDS_PER_TEXT = 14, COPY = 7, ORIGINAL = 3 };

/* Random texts whose words lean to their class. One is a near copy of another. */
typedef struct {
    char bytes[TEXTS][TEXT_BYTES];
    tg_text texts[TEXTS];
    size_t start[TEXTS + 1];
    int32_t labels[TEXTS];
    bool held_out[TEXTS];
    tg_options options;
    tg_task task;
    tg_learner learner;
    tg_sample sample;
} problem;

static size_t write_text(char *out, int label, tg_random *random) {
    size_t size = 0;
    for (int w = 0; w < WORDS_PER_TEXT; w++) {
        out[size++] = (char)('a' + (w % 2 ? (size_t)label : tg_random_below(random, CLASSES)));
        for (int c = 0; c < 3; c++)
            out[size++] = (char)('a' + tg_random_below(random, 3));
        out[size++] = ' ';
    }
    return size;
}

static int set_up(void **state) {
    problem *p = tg_allocate(1, sizeof *p);
    assert_non_null(p);
    tg_random random = {3};
    for (int i = 0; i < TEXTS; i++) {
        p->labels[i] = i % CLASSES;
        p->start[i + 1] = i + 1;
        p->held_out[i] = i % 4 == 0;
        p->texts[i] = (tg_text){p->bytes[i], write_text(p->bytes[i], p->labels[i], &random)};
    }
    p->texts[COPY] = (tg_text){p->bytes[ORIGINAL] + 5, p->texts[ORIGINAL].size - 5};
    tg_options_init(&p->options);
    p->task = (tg_task){.texts = p->texts,
                        .train_count = TEXTS,
                        .labels = {TEXTS, p->start, p->labels},
                        .classes = CLASSES,
                        .options = &p->options,
                        .threads = 2};
    assert_ok(tg_learner_init(&p->learner, &p->task, &test_error));
    assert_ok(tg_sample_new(&p->task.labels, CLASSES, p->held_out, &p->learner.svm, &p->sample,
                            &test_error));
    *state = p;
    return 0;
}

static int tear_down(void **state) {
    problem *p = *state;
    tg_sample_free(&p->sample);
    tg_learner_free(&p->learner);
    free(p);
    return 0;
}

static void divergence_follows_the_definition(void **state) {
    const problem *p = *state;
    const tg_csr *terms = &p->learner.design.terms;
    for (int32_t word = 1; word < 50; word++) {
        double counts[CLASSES] = {0}, mass[CLASSES] = {0}, count = 0, all_mass = 0, expected = 0;
        for (size_t i = 0; i < TEXTS; i++)
            for (size_t e = terms->start[i]; !p->held_out[i] && e < terms->start[i + 1]; e++) {
                counts[p->labels[i]] += terms->column[e] == word;
                count += terms->column[e] == word;
                mass[p->labels[i]]++;
                all_mass++;
            }
        for (int c = 0; c < CLASSES; c++) {
            double prior = mass[c] / all_mass, added = sqrt(CLASSES / 2.0);
            double given = (counts[c] + added * prior) / (count + added);
            expected += given * log(given / prior);
        }
        assert_near(p->sample.divergence[word], expected, 1e-5);
    }
}

/* Z[texts, features], written out from the two sparse factors. */
static double *expand_features(const tg_design *design) {
    const tg_csr *terms = &design->terms, *parts = &design->parts;
    double *z = tg_allocate(TEXTS * design->features, sizeof *z);
    assert_non_null(z);
    for (size_t i = 0; i < TEXTS; i++)
        for (size_t e = terms->start[i]; e < terms->start[i + 1]; e++) {
            double *row = z + i * design->features;
            size_t term = (size_t)terms->column[e];
            if (term >= parts->rows) {
                row[design->first_pair + term - parts->rows] = terms->value[e];
                continue;
            }
            for (size_t at = parts->start[term]; at < parts->start[term + 1]; at++)
                row[parts->column[at]] += terms->value[e] * parts->value[at];
        }
    return z;
}

/* At the optimum, w = gain x the sum over texts of 2 cost y max(0, 1 - y f) z, and f = Z w. */
static void solver_reaches_the_optimum(void **state) {
    enum { LANE = 5 };
    problem *p = *state;
    tg_svm *svm = &p->learner.svm;
    size_t features = p->learner.design.features;
    for (size_t f = 0; f < features; f++)
        svm->gain[f] = 0.5F + (float)(f % 3);
    for (size_t i = 0; i < TEXTS; i++)
        svm->target[i] = (tg_lanes){.lane[LANE] = p->held_out[i] ? 0 : i % 3 ? -0.5F : 2};
    tg_svm_reset(svm);
    for (int step = 0; step < 300; step++)
        tg_svm_step(svm);
    double *z = expand_features(&p->learner.design);
    double scores[TEXTS] = {0};
    for (size_t f = 0; f < features; f++) {
        double weight = 0;
        for (size_t i = 0; i < TEXTS; i++) {
            double target = svm->target[i].lane[LANE];
            double shortfall = fmax(0, 1 - copysign(1, target) * svm->scores[i].lane[LANE]);
            weight += svm->gain[f] * 2 * target * shortfall * z[i * features + f];
        }
        for (size_t i = 0; i < TEXTS; i++)
            scores[i] += weight * z[i * features + f];
    }
    for (size_t i = 0; i < TEXTS; i++)
        assert_near(svm->scores[i].lane[LANE], scores[i], 5e-3);
    free(z);
}

static void folded_table_scores_as_the_solver_does(void **state) {
    problem *p = *state;
    static float solved[TEXTS * CLASSES], looked_up[TEXTS * CLASSES], known[TEXTS];
    tg_recipe recipe = {.cost = 1, .bigram_weight = 1, .lead_weight = 2, .class_weighting = 0.4};
    assert_ok(tg_learn_scores(&p->learner, &p->sample, recipe, solved, &test_error));
    assert_ok(tg_learn_table(&p->learner, &p->sample, recipe, &test_error));
    assert_ok(tg_weight_table_score(&p->learner.census.table, p->texts, TEXTS, 2,
                                    (tg_scores){looked_up, known}, &test_error));
    for (size_t i = 0, row = 0; i < TEXTS; row += p->held_out[i++])
        for (size_t c = 0; p->held_out[i] && c < CLASSES; c++)
            assert_near(looked_up[i * CLASSES + c], solved[row * CLASSES + c], 0.06);
}

static void near_copies_are_grouped(void **state) {
    const problem *p = *state;
    size_t eldest[TEXTS];
    assert_ok(tg_group_near_copies(&p->learner.design.terms, &p->learner.design.terms_transposed,
                                   eldest, &test_error));
    for (size_t i = 0; i < TEXTS; i++)
        assert_int_equal(eldest[i], i == COPY ? ORIGINAL : i);
}

static void any_table_is_safe_to_score(void **state) {
    const problem *p = *state;
    static float logits[TEXTS * CLASSES], known[TEXTS];
    tg_archive *archive;
    tg_weight_table table;
    assert_ok(tg_archive_new("model", &archive, &test_error));
    assert_ok(tg_weight_table_store(&p->learner.census.table, archive, &test_error));
    assert_fails(tg_weight_table_open(archive, CLASSES + 1, &table, &test_error), TG_ERROR_FORMAT,
                 "linear.rows");
    assert_ok(tg_weight_table_open(archive, CLASSES, &table, &test_error));
    tg_random random = {5};
    for (size_t at = 0; at < table.row_count * (sizeof(tg_row) + CLASSES); at++)
        table.rows[at] = (uint8_t)tg_random_next(&random);
    for (size_t b = 0; b < table.bucket_count; b++)
        for (int slot = 0; slot < TG_BUCKET_SLOTS; slot++)
            table.buckets[b].rows[slot] = 1 + tg_random_below(&random, 2 * table.row_count);
    assert_ok(
        tg_weight_table_score(&table, p->texts, TEXTS, 1, (tg_scores){logits, known}, &test_error));
    for (size_t i = 0; i < TG_COUNT(logits); i++)
        assert_true(isfinite(logits[i]));
    table.bias[1] = NAN;
    assert_fails(tg_weight_table_open(archive, CLASSES, &table, &test_error), TG_ERROR_FORMAT,
                 "damaged");
    tg_archive_free(archive);
}

static void bag_counts_terms_as_it_grows(void **state) {
    (void)state;
    enum { DISTINCT = 20000 };
    static char bytes[2 * DISTINCT * 5];
    for (size_t w = 0; w < 2 * DISTINCT; w++)
        for (size_t c = 0, rest = w % DISTINCT; c < 5; c++, rest /= 26)
            bytes[5 * w + c] = (char)(c < 4 ? 'a' + rest % 26 : ' ');
    tg_bag bag = {0};
    assert_ok(tg_bag_fill(&bag, (tg_text){bytes, sizeof bytes}, false, &test_error));
    assert_int_equal(bag.count, DISTINCT);
    for (size_t t = 0; t < DISTINCT; t++) {
        assert_int_equal(bag.terms[t].count, 2);
        assert_int_equal(bag.terms[t].position, t);
    }
    assert_ok(tg_bag_fill(&bag, (tg_text){"a b a b", 7}, true, &test_error));
    assert_int_equal(bag.count, 6); /* a, b, and the pairs ^a, ab, ba and b$ */
    tg_bag_free(&bag);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(divergence_follows_the_definition),
        cmocka_unit_test(solver_reaches_the_optimum),
        cmocka_unit_test(folded_table_scores_as_the_solver_does),
        cmocka_unit_test(near_copies_are_grouped),
        cmocka_unit_test(any_table_is_safe_to_score),
        cmocka_unit_test(bag_counts_terms_as_it_grows),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
