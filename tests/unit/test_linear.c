/* The parts of the linear methods, against their definitions. */
#include <math.h>

#include "base/memory.h"
#include "base/quick_math.h"
#include "base/random.h"
#include "method/kinship.h"
#include "method/linear/key_counts.h"
#include "method/linear/learner.h"
#include "method/linear/predict.h"
#include "support/check.h"

enum { TEXTS = 240, CLASSES = 37, TEXT_BYTES = 160, WORDS_PER_TEXT = 14, COPY = 7, ORIGINAL = 3 };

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
        out[size++] = (char)('a' + (w % 2 ? (size_t)label : tg_random_below(random, CLASSES)) % 26);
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
    p->texts[TEXTS - 1] = (tg_text){"xyxyxyxyxy", 10}; /* repeats n-grams that no other word has */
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
    const tg_csr *holders = &p->learner.design.terms.holders;
    for (size_t word = 1; word < 50; word++) {
        double counts[CLASSES] = {0}, mass[CLASSES] = {0}, count = 0, all_mass = 0, expected = 0;
        for (size_t term = 0; term < holders->rows; term++)
            for (size_t e = holders->start[term]; e < holders->start[term + 1]; e++) {
                int32_t text = holders->column[e];
                counts[p->labels[text]] += !p->held_out[text] && term == word;
                count += !p->held_out[text] && term == word;
                mass[p->labels[text]] += !p->held_out[text];
                all_mass += !p->held_out[text];
            }
        for (int c = 0; c < CLASSES; c++) {
            double prior = mass[c] / all_mass, added = sqrt(CLASSES / 2.0);
            double given = (counts[c] + added * prior) / (count + added);
            expected += given * log(given / prior);
        }
        assert_near(p->sample.divergence[word], expected, 1e-5);
    }
}

/* Z[texts, features], written out from the two sparse factors, lone columns and all. */
static double *expand_features(const tg_design *design) {
    const tg_csr *terms = &design->terms.holders;
    tg_csr parts;
    assert_ok(tg_csr_transpose(&design->parts.holders, &parts, &test_error));
    double *z = tg_allocate(TEXTS * design->features, sizeof *z);
    assert_non_null(z);
    for (size_t term = 0; term < terms->rows; term++)
        for (size_t e = terms->start[term]; e < terms->start[term + 1]; e++) {
            double *row = z + terms->column[e] * design->features;
            if (term >= parts.rows) {
                row[design->first_pair + term - parts.rows] = terms->value[e];
                continue;
            }
            for (size_t at = parts.start[term]; at < parts.start[term + 1]; at++)
                row[parts.column[at]] += terms->value[e] * parts.value[at];
        }
    tg_csr_free(&parts);
    return z;
}

static float gain_of(size_t feature) {
    return 0.05F + 0.1F * (float)(feature % 3);
}

/* For w = diag(gain) Z' alpha, in doubles: writes the scores Z w, and gives |w|. */
static double apply_weights(const tg_design *design, const double *z, const double *alpha,
                            double *scores) {
    double squares = 0;
    memset(scores, 0, TEXTS * sizeof *scores);
    for (size_t f = 0; f < design->features; f++) {
        double sum = 0;
        for (size_t i = 0; i < TEXTS; i++)
            sum += alpha[i] * z[i * design->features + f];
        for (size_t i = 0; i < TEXTS; i++)
            scores[i] += gain_of(f) * sum * z[i * design->features + f];
        squares += gain_of(f) * sum * sum;
    }
    return sqrt(squares);
}

typedef struct {
    double alpha[TEXTS], scores[TEXTS];
} iterate;

/* The first iterate whose gradient the solver finds to be 1/200 of the weights. That is far past
 * where training stops; near 1/1000 rounding leads, and further steps can undo the solution. */
static iterate solve_closely(tg_svm *svm, size_t lane) {
    iterate before;
    int steps = 0;
    tg_svm_reset(svm);
    do {
        for (size_t i = 0; i < TEXTS; i++) {
            before.alpha[i] = svm->alpha[i * svm->width + lane];
            before.scores[i] = svm->scores[i * svm->width + lane];
        }
        tg_svm_step(svm);
        assert_in_range(++steps, 1, 50); /* about 25, and 120 without momentum */
    } while (svm->steepness.lane[lane] > svm->length.lane[lane] / (200 * 200));
    return before;
}

/* The objective's gradient is the weights of alpha - 2 cost y max(0, 1 - y f), and its length
 * bounds the distance to the optimum. Single alphas bound nothing: like texts can trade theirs. */
static void check_optimum(const tg_design *design, tg_svm *svm, size_t lane) {
    iterate found = solve_closely(svm, lane);
    double *z = expand_features(design);
    double residual[TEXTS], scores[TEXTS], drift = 0, size = 0;
    for (size_t i = 0; i < TEXTS; i++) {
        double target = svm->target[i * svm->width + lane];
        double shortfall = fmax(0, 1 - copysign(1, target) * found.scores[i]);
        residual[i] = found.alpha[i] - 2 * target * shortfall;
    }
    double gradient = apply_weights(design, z, residual, scores);
    assert_near(gradient / apply_weights(design, z, found.alpha, scores), 0, 0.0055);
    for (size_t i = 0; i < TEXTS; i++) {
        drift = hypot(drift, found.scores[i] - scores[i]);
        size = hypot(size, scores[i]);
    }
    assert_near(drift / size, 0, 0.008); /* the products round to bf16 */
    free(z);
}

static void solver_reaches_the_optimum(void **state) {
    enum { LANE = 5 };
    const problem *p = *state;
    const tg_design *design = &p->learner.design;
    assert_true(design->terms.shared.cols < design->terms.holders.rows);
    assert_true(design->parts.shared.cols < design->parts.holders.rows);
    for (size_t width = TG_FEWEST_LANES; width <= TG_MOST_LANES; width *= 2) {
        tg_svm svm;
        assert_ok(tg_svm_init(&svm, design, width, 1, &test_error));
        for (size_t f = 0; f < design->features; f++)
            svm.gains.gain[f] = gain_of(f);
        tg_absorb_lone_columns(design, svm.gains);
        memset(svm.target, 0, TEXTS * width * sizeof *svm.target);
        for (size_t i = 0; i < TEXTS; i++)
            svm.target[i * width + LANE] = p->held_out[i] ? 0 : p->labels[i] % 6 ? -1 : 2;
        check_optimum(design, &svm, LANE);
        tg_svm_free(&svm);
    }
}

/* Item i holds the multiples of i + 1 below KEYS, each twice. */
enum { KEYS = 3000, ITEMS = 50 };

static uint64_t key_of(uint64_t number) {
    return tg_extend_hash(number, 0) << 16 | number;
}

static void put_multiples(const void *context, tg_key_sink sink) {
    (void)context;
    for (int again = 0; again < 2; again++)
        for (uint64_t number = 0; number < KEYS; number += sink.item + 1)
            tg_put_key(&sink, key_of(number));
}

static void keys_are_counted_once_for_each_holder(void **state) {
    (void)state;
    tg_key_counts alone, together;
    assert_ok(tg_count_keys(ITEMS, put_multiples, NULL, 1, &alone, &test_error));
    assert_ok(tg_count_keys(ITEMS, put_multiples, NULL, 3, &together, &test_error));
    assert_int_equal(together.count, KEYS);
    assert_memory_equal(together.keys, alone.keys, KEYS * sizeof *alone.keys);
    for (size_t k = 0; k < KEYS; k++) {
        uint32_t divisors = 0;
        for (uint32_t item = 0; item < ITEMS; item++)
            divisors += (uint16_t)together.keys[k] % (item + 1) == 0;
        assert_int_equal(together.holders[k], divisors);
    }
    tg_key_counts_free(&alone);
    tg_key_counts_free(&together);
}

/* The census hashes words by their ids, and the table hashes them as it reads. */
static void every_term_of_a_training_text_has_a_row(void **state) {
    (void)state;
    const tg_text text = {"Order 1234, order 99 — 包裹 late", 34};
    tg_census census;
    tg_bag bag = {0};
    assert_ok(tg_census_take(&text, 1, 2, (tg_reading){.pairs = 1}, 99, 2, &census, &test_error));
    assert_ok(tg_bag_fill(&bag, text, true, census.table.index, &test_error));
    assert_int_equal(census.table.row_count, 1 + bag.words.count + bag.pairs.count);
    for (size_t t = 0; t < bag.words.count; t++)
        assert_in_range(tg_index_find(census.table.index, bag.words.hashes[t]), 1,
                        census.pair_start - 1);
    for (size_t t = 0; t < bag.pairs.count; t++)
        assert_true(tg_index_find(census.table.index, bag.pairs.hashes[t]) >= census.pair_start);
    tg_bag_free(&bag);
    tg_census_free(&census);
}

static void quick_logs_and_powers_agree_with_the_library(void **state) {
    (void)state;
    for (int step = -300; step < 300; step++) {
        float x = expf(0.06F * (float)step);
        assert_near(tg_quick_log(x), log((double)x), 3e-6);
        assert_near(tg_quick_power(x, 0.64F) / pow(x, 0.64), 1, 2e-5);
    }
    assert_true(tg_quick_log(1) == 0 && tg_quick_power(0, 0) == 1);
    assert_near(tg_quick_power(0, 2), 0, 1e-30);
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
            assert_near(looked_up[i * CLASSES + c], solved[row * CLASSES + c], 0.1);
}

static void callers_in_a_team_score_unknown_words_alike(void **state) {
    enum { CALLERS = 4 };
    problem *p = *state;
    assert_ok(tg_learn_table(&p->learner, &p->sample, (tg_recipe){1, 1, 2, 0.4}, &test_error));
    const tg_weight_table *table = &p->learner.census.table;
    tg_text text = {"aabcz babcz", 11};
    float logits[CALLERS][CLASSES], known[CALLERS];
    tg_status statuses[CALLERS];
#pragma omp parallel for num_threads(CALLERS)
    for (int i = 0; i < CALLERS; i++)
        statuses[i] =
            tg_weight_table_score(table, &text, 1, 1, (tg_scores){logits[i], &known[i]}, NULL);
    assert_memory_not_equal(logits[0], table->bias, sizeof *logits);
    for (int i = 0; i < CALLERS; i++) {
        assert_int_equal(statuses[i], TG_OK);
        assert_memory_equal(logits[i], logits[0], sizeof *logits);
    }
}

static void near_copies_are_grouped(void **state) {
    const problem *p = *state;
    size_t eldest[TEXTS];
    assert_ok(tg_group_near_copies(&p->learner.design.terms.shared,
                                   &p->learner.design.terms.holders, eldest, &test_error));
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
    for (size_t at = 0; at < table.row_count * (sizeof(tg_weight_row) + CLASSES); at++)
        table.rows[at] = (uint8_t)tg_random_next(&random);
    for (size_t b = 0; b < table.index.bucket_count; b++)
        for (int slot = 0; slot < TG_BUCKET_SLOTS; slot++)
            table.index.buckets[b].rows[slot] = 1 + tg_random_below(&random, 2 * table.row_count);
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
    tg_index index = ((const problem *)*state)->learner.census.table.index;
    enum { DISTINCT = 20000 };
    static char bytes[2 * DISTINCT * 5];
    for (size_t w = 0; w < 2 * DISTINCT; w++)
        for (size_t c = 0, rest = w % DISTINCT; c < 5; c++, rest /= 26)
            bytes[5 * w + c] = (char)(c < 4 ? 'a' + rest % 26 : ' ');
    tg_bag bag = {0};
    assert_ok(tg_bag_fill(&bag, (tg_text){bytes, sizeof bytes}, true, index, &test_error));
    assert_int_equal(bag.words.count, DISTINCT);
    assert_int_equal(bag.pairs.count, DISTINCT + 2); /* a cycle, and the text's ends */
    for (size_t t = 0; t < DISTINCT; t++) {
        assert_int_equal(bag.words.items[t].count, 2);
        assert_int_equal(bag.words.items[t].position, t);
        assert_int_equal(bag.pairs.items[t].count, t ? 2 : 1);
        assert_int_equal(bag.pairs.items[t].position, t);
    }
    assert_ok(tg_bag_fill(&bag, (tg_text){"a b a b", 7}, false, index, &test_error));
    assert_int_equal(bag.words.count, 2);
    assert_int_equal(bag.pairs.count, 0);
    tg_bag_free(&bag);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(divergence_follows_the_definition),
        cmocka_unit_test(solver_reaches_the_optimum),
        cmocka_unit_test(keys_are_counted_once_for_each_holder),
        cmocka_unit_test(every_term_of_a_training_text_has_a_row),
        cmocka_unit_test(quick_logs_and_powers_agree_with_the_library),
        cmocka_unit_test(folded_table_scores_as_the_solver_does),
        cmocka_unit_test(callers_in_a_team_score_unknown_words_alike),
        cmocka_unit_test(near_copies_are_grouped),
        cmocka_unit_test(any_table_is_safe_to_score),
        cmocka_unit_test(bag_counts_terms_as_it_grows),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
