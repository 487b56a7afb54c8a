/* The plan, the fusion and the subtasks of `best`. */
#include <math.h>

#include "method/best/fusion.h"
#include "method/best/plan.h"
#include "support/check.h"

enum { TRAIN = 4000, VALID = 4000, UNLABELED = 8000, CLASSES = 3, LABELED = TRAIN + VALID };

static char bytes[4400 + LABELED + UNLABELED];
static tg_text texts[LABELED + UNLABELED]; /* each starts at its own number */
static size_t start[LABELED + 1];
static int32_t ids[LABELED];
static tg_options options;

static tg_task make_task(size_t text_bytes) {
    tg_options_init(&options);
    for (size_t i = 0; i < TG_COUNT(texts); i++)
        texts[i] = (tg_text){bytes + i, text_bytes};
    for (size_t i = 0; i < LABELED; i++) {
        start[i + 1] = i + 1;
        ids[i] = (int32_t)(i * CLASSES / LABELED);
    }
    return (tg_task){texts,
                     TRAIN,
                     VALID,
                     UNLABELED,
                     .labels = {LABELED, start, ids},
                     .classes = CLASSES,
                     .options = &options};
}

static void a_subtask_keeps_each_text_with_its_label(void **state) {
    (void)state;
    tg_task task = make_task(10), sub;
    assert_ok(tg_subtask(&task, (tg_text_counts){900, 7}, &sub, &test_error));
    assert_int_equal(sub.train_count, 900);
    assert_int_equal(sub.valid_count, VALID);
    assert_int_equal(sub.unlabeled_count, 7);
    size_t first_class = 0;
    for (size_t i = 0; i < 900 + VALID + 7; i++) {
        size_t source = (size_t)(sub.texts[i].data - bytes);
        assert_true(!i || sub.texts[i].data > sub.texts[i - 1].data);
        assert_int_equal(source < TRAIN, i < 900);
        assert_int_equal(source < LABELED, i < 900 + VALID);
        if (source < LABELED)
            assert_int_equal(*tg_list(&sub.labels, i), ids[source]);
        first_class += i < 900 && !ids[source];
    }
    assert_in_range(first_class, 560, 640); /* its share, though the task is sorted by class */
    tg_task_free(&sub);
}

static void less_time_gives_up_one_thing_after_another(void **state) {
    (void)state;
    tg_task task = make_task(4400); /* 1000 tokens: an epoch of whole texts takes 60 s */
    tg_pace pace = {1e-5, 0};
    tg_appetite appetite = {1000, 1000};
    assert_false(tg_make_plan(&task, pace, appetite, INFINITY).mixes);
    task.paraphrases = texts;
    tg_plan plan = tg_make_plan(&task, pace, appetite, INFINITY);
    assert_true(plan.epochs == 8 && plan.mixes && plan.max_windows == 8);
    assert_int_equal(plan.texts.unlabeled, TRAIN);
    plan = tg_make_plan(&task, pace, appetite, 320);
    assert_true(plan.epochs == 5 && !plan.mixes && plan.max_windows == 8);
    assert_true(tg_plan_is_ample(&task, appetite, &plan));
    plan = tg_make_plan(&task, pace, appetite, 90);
    assert_true(plan.epochs == 6 && plan.max_windows == 1 && plan.max_tokens == 256);
    assert_false(tg_plan_is_ample(&task, appetite, &plan));
    assert_true(tg_plan_is_possible(&task, appetite, &plan));
    plan.max_windows = 0;
    assert_false(tg_plan_is_possible(&task, appetite, &plan));
    plan = tg_make_plan(&task, pace, appetite, 25);
    assert_true(plan.epochs == 3 && plan.max_tokens == 128 && plan.texts.train == TRAIN);
    plan = tg_make_plan(&task, pace, appetite, 9);
    assert_true(plan.epochs > 0 && plan.texts.train < TRAIN);
    assert_int_equal(tg_make_plan(&task, pace, appetite, 6).epochs, 0);

    assert_ok(tg_options_set(&options, "max_windows", "2", &test_error));
    assert_int_equal(tg_make_plan(&task, pace, appetite, 90).max_windows, 2);
}

/* Independent readings: with x = m for the label plus unit noise, the exact weight is m. */
static void fusion_finds_the_bayes_weights_and_drops_noise(void **state) {
    (void)state;
    static float logits[3][VALID * CLASSES], sum[VALID * CLASSES];
    const double means[3] = {0.8, -0.2, 1.5};
    for (int multi_label = 0; multi_label < 2; multi_label++) {
        tg_task task = make_task(10);
        task.multi_label = multi_label;
        tg_random random = {1};
        for (size_t part = 0; part < TG_COUNT(means); part++)
            for (size_t cell = 0; cell < TG_COUNT(sum); cell++) {
                double mean = means[part],
                       truth = ids[TRAIN + cell / CLASSES] == (int)(cell % CLASSES);
                /* Sigmoids have no bias here, so the third part carries the prior's log odds. */
                double prior = part == 2 ? log(1.0 / (CLASSES - 1)) / mean : 0;
                logits[part][cell] =
                    (float)(mean * (truth - 0.5) + prior + tg_random_normal(&random));
            }
        tg_fusion fusion =
            tg_fuse(&(tg_opinion_pool){&task, 3, {logits[0], logits[1], logits[2]}, sum});
        assert_float_equal(fusion.weights[0], 0.8, 0.12);
        assert_true(fusion.weights[1] == 0);
        assert_float_equal(fusion.weights[2], 1.5, 0.15);
        assert_true(fusion.fused.accuracy > fusion.without[2].accuracy + 0.1);
        assert_float_equal(
            sum[5], fusion.weights[0] * logits[0][5] + fusion.weights[2] * logits[2][5], 1e-6);
    }
}

/* The first part is always just right. The second is sure, and wrong once in ten. */
static void fusion_is_as_accurate_as_the_first_part(void **state) {
    (void)state;
    static float logits[2][VALID * CLASSES], sum[VALID * CLASSES];
    tg_task task = make_task(10);
    for (size_t i = 0; i < VALID; i++) {
        size_t label = (size_t)ids[TRAIN + i];
        logits[0][i * CLASSES + label] = 0.001F;
        logits[1][i * CLASSES + (label + (i % 10 == 0)) % CLASSES] = 3;
    }
    tg_fusion fusion = tg_fuse(&(tg_opinion_pool){&task, 2, {logits[0], logits[1]}, sum});
    assert_true(fusion.fused.accuracy == 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_subtask_keeps_each_text_with_its_label),
        cmocka_unit_test(less_time_gives_up_one_thing_after_another),
        cmocka_unit_test(fusion_finds_the_bayes_weights_and_drops_noise),
        cmocka_unit_test(fusion_is_as_accurate_as_the_first_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
