/* Threads share each saved model, from its first use. Run this under ThreadSanitizer too. */
#include <glob.h>
#include <pthread.h>

#include "base/memory.h"
#include "base/span.h"
#include "support/check.h"

enum { THREADS = 4, ROUNDS = 3, TEXTS = 3, MOST_CLASSES = 3, MOST_WIDTH = 1024 };

typedef struct {
    const tg_model *model;
    pthread_barrier_t *start;
    int failures;
    float probabilities[TEXTS * MOST_CLASSES], vectors[TEXTS * MOST_WIDTH];
    char *explanation;
} job;

static void *use_model(void *argument) {
    job *j = argument;
    const tg_text texts[TEXTS] = {tg_span("ba be parcel 包裹"), tg_span("De di refunds 2024!"),
                                  tg_span("zzqx fi")};
    tg_prediction predictions[TEXTS];
    if (j->start)
        pthread_barrier_wait(j->start);
    for (int round = 0; round < ROUNDS; round++) {
        tg_string_free(j->explanation);
        j->failures += !!tg_predict(j->model, texts, TEXTS, 1, predictions, j->probabilities, NULL);
        j->failures += !!tg_embed(tg_model_embedder(j->model), texts, TEXTS, 1, j->vectors, NULL);
        j->failures += !!tg_explain(j->model, *texts, NULL, 0, 1, &j->explanation, NULL);
    }
    return NULL;
}

static void share(const tg_model *model) {
    assert_in_range(tg_model_class_count(model), 2, MOST_CLASSES);
    assert_in_range(tg_embedder_width(tg_model_embedder(model)), 1, MOST_WIDTH);
    job jobs[THREADS], alone = {model};
    pthread_t threads[THREADS];
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, THREADS);
    for (int t = 0; t < THREADS; t++) {
        jobs[t] = (job){model, &start};
        assert_int_equal(pthread_create(&threads[t], NULL, use_model, &jobs[t]), 0);
    }
    for (int t = 0; t < THREADS; t++)
        pthread_join(threads[t], NULL);
    pthread_barrier_destroy(&start);

    use_model(&alone);
    for (job *j = jobs; j < jobs + THREADS; j++) {
        assert_int_equal(j->failures + alone.failures, 0);
        assert_memory_equal(j->probabilities, alone.probabilities, sizeof alone.probabilities);
        assert_memory_equal(j->vectors, alone.vectors, sizeof alone.vectors);
        assert_string_equal(j->explanation, alone.explanation);
        tg_string_free(j->explanation);
    }
    tg_string_free(alone.explanation);
}

static void threads_get_the_answers_that_one_does(void **state) {
    (void)state;
    glob_t paths;
    assert_int_equal(glob(FIXTURES "/models/*/*.tg", 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        tg_model *model;
        assert_ok(tg_model_load(paths.gl_pathv[i], &model, &test_error));
        share(model);
        tg_model_free(model);
    }
    globfree(&paths);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_get_the_answers_that_one_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
