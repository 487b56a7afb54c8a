/* Calibration and thresholds, on texts whose true probabilities are known. */
#include <math.h>
#include <string.h>

#include "base/random.h"
#include "eval/metrics.h"
#include "eval/probability.h"
#include "eval/threshold.h"
#include "support/check.h"

enum { TEXTS = 6000, CLASSES = 5, CELLS = TEXTS * CLASSES };

static struct {
    float scores[CELLS], known[TEXTS];
    double exact[CELLS]; /* the probabilities that the labels were drawn from */
    size_t start[TEXTS + 1];
    int32_t ids[CELLS];
    float parameters[32];
} sample;

static tg_scored first_texts(size_t count) {
    return (tg_scored){count, CLASSES, sample.scores, sample.known,
                       (tg_lists){count, sample.start, sample.ids}};
}

static void exact_softmax(double *probabilities, const float *logits, size_t count, double scale) {
    double total = 0;
    for (size_t c = 0; c < count; c++)
        total += probabilities[c] = exp(scale * logits[c]);
    for (size_t c = 0; c < count; c++)
        probabilities[c] /= total;
}

/* A method whose logits are `error` times what they should be. */
static tg_scored draw_single_label(uint64_t seed, float error) {
    tg_random random = {seed};
    for (size_t i = 0; i < TEXTS; i++) {
        for (size_t c = 0; c < CLASSES; c++)
            sample.scores[i * CLASSES + c] = 3 * error * (float)tg_random_normal(&random);
        double *exact = sample.exact + i * CLASSES, left = tg_random_uniform(&random);
        exact_softmax(exact, sample.scores + i * CLASSES, CLASSES, 1 / error);
        int32_t label = 0;
        while (label < CLASSES - 1 && (left -= exact[label]) > 0)
            label++;
        sample.ids[i] = label;
        sample.start[i + 1] = i + 1;
        sample.known[i] = 1;
    }
    return first_texts(TEXTS);
}

/* Each class has its own slope and offset. */
static tg_scored draw_multi_label(uint64_t seed) {
    tg_random random = {seed};
    size_t used = 0;
    for (size_t cell = 0; cell < CELLS; cell++) {
        int32_t c = (int32_t)(cell % CLASSES);
        sample.scores[cell] = (float)tg_random_normal(&random);
        sample.exact[cell] = 1 / (1 + exp(0.5 * c - (1 + 0.4 * c) * sample.scores[cell]));
        if (tg_random_uniform(&random) < sample.exact[cell])
            sample.ids[used++] = c;
        sample.start[cell / CLASSES + 1] = used;
        sample.known[cell / CLASSES] = 1;
    }
    return first_texts(TEXTS);
}

static tg_calibration fit(tg_scored scored, bool multi_label) {
    assert_true(tg_calibration_size(CLASSES, multi_label) <= 32);
    assert_ok(tg_fit_calibration(&scored, multi_label, sample.parameters, &test_error));
    return (tg_calibration){CLASSES, multi_label, sample.parameters};
}

/* Calibrates the sample, and returns its mean distance from the true probabilities. */
static double calibrate_sample(tg_calibration calibration) {
    double distance = 0;
    for (size_t i = 0; i < TEXTS; i++)
        tg_calibrate(&calibration, sample.scores + i * CLASSES, 1);
    for (size_t cell = 0; cell < CELLS; cell++)
        distance += fabs(sample.scores[cell] - sample.exact[cell]);
    return distance / CELLS;
}

static void use_exact_probabilities(void) {
    for (size_t cell = 0; cell < CELLS; cell++)
        sample.scores[cell] = (float)sample.exact[cell];
}

static tg_tally tally_sample(tg_thresholds thresholds) {
    tg_scored scored = first_texts(TEXTS);
    tg_tally tally;
    assert_ok(tg_tally_init(&tally, CLASSES, &test_error));
    assert_ok(tg_tally_scored(&tally, &scored, thresholds, &test_error));
    return tally;
}

static void softmax_and_sigmoid_match_the_maths_library(void **state) {
    (void)state;
    tg_random random = {1};
    for (size_t count = 1; count <= 40; count++) {
        float logits[40], values[40];
        double exact[40];
        for (size_t c = 0; c < count; c++)
            logits[c] = (float)(tg_random_normal(&random) * (double)count);
        exact_softmax(exact, logits, count, 0.5);
        float top = tg_scaled_softmax(values, logits, count, tg_largest(logits, count), 0.5F);
        assert_true(top == tg_largest(values, count) && top <= 1);
        for (size_t c = 0; c < count; c++)
            assert_near(values[c], exact[c], 1e-20 + 1e-5 * exact[c]);

        memcpy(values, logits, count * sizeof *values);
        tg_apply_sigmoid(values, count);
        for (size_t c = 0; c < count; c++)
            assert_near(values[c], 1 / (1 + exp(-(double)logits[c])), 1e-6);
    }
}

static void timid_and_bold_logits_are_both_corrected(void **state) {
    (void)state;
    const float errors[] = {0.02F, 1, 20};
    for (size_t i = 0; i < 3; i++) {
        tg_calibration calibration = fit(draw_single_label(1, errors[i]), false);
        draw_single_label(2, errors[i]);
        assert_near(calibrate_sample(calibration), 0, 0.006);
    }
}

static void each_class_gets_its_own_sigmoid(void **state) {
    (void)state;
    tg_calibration calibration = fit(draw_multi_label(1), true);
    draw_multi_label(2);
    assert_near(calibrate_sample(calibration), 0, 0.012);
}

/* Labels drawn from a softmax exclude one another, which sigmoids of single logits cannot tell. */
static void sigmoids_learn_that_labels_compete(void **state) {
    (void)state;
    tg_calibration calibration = fit(draw_single_label(1, 1), true);
    draw_single_label(2, 1);
    assert_near(calibrate_sample(calibration), 0, 0.02);
}

static void ten_right_answers_do_not_give_certainty(void **state) {
    (void)state;
    draw_single_label(1, 1);
    for (size_t cell = 0; cell < CELLS; cell++)
        sample.scores[cell] = (size_t)sample.ids[cell / CLASSES] == cell % CLASSES ? 2 : -2;
    for (int multi_label = 0; multi_label < 2; multi_label++) {
        tg_calibration calibration = fit(first_texts(10), multi_label);
        float row[CLASSES] = {2, -2, -2, -2, -2};
        assert_near(tg_calibrate(&calibration, row, 1), 11.0 / 12, 0.02);
    }
}

static void no_texts_leave_the_logits_alone(void **state) {
    (void)state;
    draw_single_label(1, 1);
    assert_near(calibrate_sample(fit(first_texts(0), false)), 0, 1e-6);
}

static void unknown_words_lower_the_confidence(void **state) {
    (void)state;
    tg_calibration calibration = fit(first_texts(0), false);
    float row[CLASSES] = {4, 0, 0, 0, 0};
    assert_near(tg_calibrate(&calibration, row, 1.0F / 16), exp(2) / (exp(2) + 4), 1e-6);
}

static void an_unknown_text_keeps_its_order_but_gets_no_confidence(void **state) {
    (void)state;
    for (int multi_label = 0; multi_label < 2; multi_label++) {
        tg_calibration calibration = fit(first_texts(0), multi_label);
        float row[CLASSES] = {0, 1, 9, 0, 0}, largest = tg_calibrate(&calibration, row, 0);
        tg_prediction prediction = tg_decide((tg_thresholds){0, 0.1F}, row, CLASSES, largest, 0);
        assert_near(prediction.confidence, 1.0 / CLASSES, 0.001);
        assert_int_equal(prediction.label, 2);
        assert_int_equal(prediction.label_count, 1);
        assert_int_equal(prediction.abstention, TG_ABSTAIN_UNKNOWN);
    }
}

static void the_target_precision_holds_on_fresh_texts(void **state) {
    (void)state;
    for (int multi_label = 0; multi_label < 2; multi_label++) {
        tg_scored scored = multi_label ? draw_multi_label(1) : draw_single_label(1, 1);
        use_exact_probabilities();
        tg_thresholds thresholds = {0, multi_label ? 0.3F : TG_NEVER};
        double reachable;
        assert_ok(tg_meet_precision(&scored, 0.9, &thresholds, &reachable, &test_error));

        multi_label ? draw_multi_label(2) : draw_single_label(2, 1);
        use_exact_probabilities();
        tg_tally tally = tally_sample(thresholds);
        assert_near(tg_precision(tally.in_answers), 0.93, 0.03);
        tg_tally_free(&tally);
    }
}

/* Nine texts in ten are sure and one is a toss-up, so answering all would just meet the target. */
static void toss_ups_are_not_let_in_on_the_credit_of_sure_texts(void **state) {
    (void)state;
    tg_scored scored = draw_single_label(1, 1);
    memset(sample.scores, 0, sizeof sample.scores);
    for (size_t i = 0; i < TEXTS; i++) {
        sample.scores[i * CLASSES] = i % 10 ? 1 : 0.5F;
        sample.ids[i] = i % 20 == 0;
    }
    tg_thresholds thresholds = {0, TG_NEVER};
    double reachable;
    assert_ok(tg_meet_precision(&scored, 0.93, &thresholds, &reachable, &test_error));
    assert_near(thresholds.answer, 1, 0);
}

static void a_target_out_of_reach_is_never_answered(void **state) {
    (void)state;
    tg_scored scored = draw_single_label(1, 1);
    for (size_t cell = 0; cell < CELLS; cell++)
        sample.scores[cell] = 1.0F / CLASSES;
    tg_thresholds thresholds = {0, TG_NEVER};
    double reachable;
    assert_ok(tg_meet_precision(&scored, 0.5, &thresholds, &reachable, &test_error));
    assert_true(thresholds.answer == TG_NEVER);
    assert_near(reachable, 1.0 / CLASSES, 0.02);
}

static void the_label_threshold_is_near_half_the_best_f1(void **state) {
    (void)state;
    tg_scored scored = draw_multi_label(1);
    use_exact_probabilities();
    float threshold = tg_choose_label_threshold(&scored);
    tg_tally tally = tally_sample((tg_thresholds){0, threshold});
    assert_near(threshold, tg_f1(tally.all) / 2, 0.05);
    tg_tally_free(&tally);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(softmax_and_sigmoid_match_the_maths_library),
        cmocka_unit_test(timid_and_bold_logits_are_both_corrected),
        cmocka_unit_test(each_class_gets_its_own_sigmoid),
        cmocka_unit_test(sigmoids_learn_that_labels_compete),
        cmocka_unit_test(ten_right_answers_do_not_give_certainty),
        cmocka_unit_test(no_texts_leave_the_logits_alone),
        cmocka_unit_test(unknown_words_lower_the_confidence),
        cmocka_unit_test(an_unknown_text_keeps_its_order_but_gets_no_confidence),
        cmocka_unit_test(the_target_precision_holds_on_fresh_texts),
        cmocka_unit_test(toss_ups_are_not_let_in_on_the_credit_of_sure_texts),
        cmocka_unit_test(a_target_out_of_reach_is_never_answered),
        cmocka_unit_test(the_label_threshold_is_near_half_the_best_f1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
