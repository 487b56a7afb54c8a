/* Decisions and metrics against scikit-learn: fixtures/make_metrics.py wrote the expected values.
 */
#include <jansson.h>

#include "eval/decision.h"
#include "eval/metrics.h"
#include "eval/probability.h"
#include "support/check.h"

enum { WIDTH = 4, CLASSES = 6 };

static double number(const json_t *example, const char *key) {
    assert_true(json_is_number(json_object_get(example, key)));
    return json_number_value(json_object_get(example, key));
}

static double item(const json_t *example, const char *key, size_t index) {
    return json_number_value(json_array_get(json_object_get(example, key), index));
}

static tg_tally tally_example(const json_t *example) {
    tg_thresholds thresholds = {(float)number(example, "answer_threshold"),
                                (float)number(example, "label_threshold")};
    tg_tally tally;
    assert_ok(tg_tally_init(&tally, CLASSES, &test_error));
    size_t i;
    const json_t *labels;
    json_array_foreach(json_object_get(example, "truth"), i, labels) {
        float row[WIDTH];
        int32_t ids[CLASSES];
        size_t start[] = {0, json_array_size(labels)};
        for (size_t c = 0; c < WIDTH; c++)
            row[c] = (float)item(example, "probabilities", i * WIDTH + c);
        for (size_t j = 0; j < start[1]; j++)
            ids[j] = (int32_t)json_integer_value(json_array_get(labels, j));
        tg_prediction prediction = tg_decide(thresholds, row, WIDTH, tg_largest(row, WIDTH), 1);
        assert_ok(
            tg_tally_add(&tally, (tg_lists){1, start, ids}, &prediction, row, WIDTH, &test_error));
    }
    return tally;
}

static void check_scores(const json_t *example) {
    tg_tally tally = tally_example(example);
    size_t documents = tally.documents;
    double accuracy = tg_ratio(tally.exact, documents);
    assert_near(accuracy, number(example, "accuracy"), 1e-12);
    assert_near(tg_wilson_bound(accuracy, documents, -1.959964), item(example, "interval", 0),
                1e-7);
    assert_near(tg_wilson_bound(accuracy, documents, 1.959964), item(example, "interval", 1), 1e-7);
    assert_near(tg_f1(tally.all), number(example, "micro_f1"), 1e-12);
    assert_near(tg_macro_f1(&tally), number(example, "macro_f1"), 1e-12);
    assert_near(tg_calibration_error(&tally), number(example, "calibration_error"), 1e-7);
    assert_int_equal(tally.answered, number(example, "answered"));
    assert_near(tg_precision(tally.in_answers), number(example, "answered_precision"), 1e-12);
    for (size_t c = 0; c < CLASSES; c++) {
        assert_near(tg_precision(tally.per_class[c]), item(example, "precision", c), 1e-12);
        assert_near(tg_recall(tally.per_class[c]), item(example, "recall", c), 1e-12);
        assert_near(tg_f1(tally.per_class[c]), item(example, "f1", c), 1e-12);
    }
    tg_tally_free(&tally);
}

static void single_label_scores_match(void **state) {
    check_scores(json_object_get(*state, "single_label"));
}

static void multi_label_scores_match(void **state) {
    check_scores(json_object_get(*state, "multi_label"));
}

static void confusions_are_the_matrix_off_its_diagonal(void **state) {
    const json_t *example = json_object_get(*state, "single_label");
    const json_t *matrix = json_object_get(example, "confusion_matrix");
    tg_tally tally = tally_example(example);
    tg_tally_rank_confusions(&tally);
    size_t total = 0;
    for (size_t i = 0; i < tally.confusion_count; i++) {
        tg_confusion confusion = tally.confusions[i];
        const json_t *row = json_array_get(matrix, (size_t)confusion.truth);
        assert_int_equal(confusion.count,
                         json_integer_value(json_array_get(row, (size_t)confusion.predicted)));
        assert_true(i == 0 || confusion.count <= tally.confusions[i - 1].count);
        total += confusion.count;
    }
    assert_int_equal(total, tally.documents - tally.exact);
    tg_tally_free(&tally);
}

static void top_classes_break_ties_by_position(void **state) {
    (void)state;
    const float row[] = {0.1F, 0.3F, 0.1F, 0.3F, 0.2F};
    const int32_t expected[] = {1, 3, 4, 0, 2};
    for (size_t count = 1; count <= 5; count++) {
        int32_t top[5];
        tg_top_classes(row, 5, count, top);
        assert_memory_equal(top, expected, count * sizeof *top);
    }
    assert_int_equal(tg_decide((tg_thresholds){0, TG_NEVER}, row, 5, 0.3F, 1).label, 1);
}

static int load_examples(void **state) {
    *state = json_load_file(FIXTURES "/metrics.json", 0, NULL);
    return *state ? 0 : -1;
}

static int free_examples(void **state) {
    json_decref(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(single_label_scores_match),
        cmocka_unit_test(multi_label_scores_match),
        cmocka_unit_test(confusions_are_the_matrix_off_its_diagonal),
        cmocka_unit_test(top_classes_break_ties_by_position),
    };
    return cmocka_run_group_tests(tests, load_examples, free_examples);
}
