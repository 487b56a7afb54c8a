/* Training, prediction and loading through the public API. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "api/model.h"
#include "base/random.h"
#include "support/check.h"

enum { TEXTS = 90, CLASSES = 3, MANY = 5000, THREADS = 4 };

static const char *const topics[CLASSES][4] = {{"parcel", "courier", "late", "tracking"},
                                               {"invoice", "refund", "charged", "card"},
                                               {"password", "login", "locked", "reset"}};
static const char *const names[CLASSES] = {"shipping", "billing", "account"};

static tg_text texts[MANY], labels[TEXTS];
static tg_dataset *data;
static tg_model *model;
static char path[] = "/tmp/textgraft-api-XXXXXX";

typedef struct {
    tg_prediction predictions[MANY];
    float probabilities[MANY][CLASSES];
    tg_status status;
} results;

static results expected;

static int train_model(void **state) {
    (void)state;
    static char bytes[MANY][48];
    tg_random random = {1};
    for (size_t i = 0; i < MANY; i++) {
        const char *const *words = topics[i % CLASSES];
        size_t first = tg_random_below(&random, 4), second = tg_random_below(&random, 4);
        int size = snprintf(bytes[i], sizeof bytes[i], "%s the %s %zu", words[first], words[second],
                            tg_random_below(&random, 20));
        texts[i] = (tg_text){bytes[i], (size_t)size};
    }
    for (size_t i = 0; i < TEXTS; i++)
        labels[i] = (tg_text){names[i % CLASSES], strlen(names[i % CLASSES])};
    return close(mkstemp(path)) ||
           tg_dataset_new(texts, TEXTS, labels, NULL, NULL, NULL, &data, NULL) ||
           tg_train(data, NULL, NULL, NULL, NULL, &model, NULL) ||
           tg_predict(model, texts, MANY, 1, expected.predictions, *expected.probabilities, NULL);
}

static int free_model(void **state) {
    (void)state;
    tg_model_free(model);
    tg_dataset_free(data);
    return unlink(path);
}

static void labels_are_right_and_agree_with_the_probabilities(void **state) {
    (void)state;
    for (size_t i = 0; i < MANY; i++) {
        tg_prediction prediction = expected.predictions[i];
        const float *row = expected.probabilities[i];
        int32_t top;
        tg_top_classes(row, CLASSES, 1, &top);
        assert_string_equal(tg_model_class_name(model, (size_t)top), names[i % CLASSES]);
        assert_int_equal(prediction.label, top);
        assert_true(prediction.confidence == row[top] && row[top] <= 1);
        assert_near(row[0] + row[1] + row[2], 1, 1e-6);
    }
    assert_null(tg_model_class_name(model, CLASSES));
}

static void results_depend_on_neither_batch_nor_threads(void **state) {
    (void)state;
    static tg_prediction predictions[MANY];
    assert_ok(tg_predict(model, texts, MANY, 3, predictions, NULL, &test_error));
    assert_memory_equal(predictions, expected.predictions, sizeof predictions);
    assert_ok(tg_predict(model, texts + 7, 1, 0, predictions, NULL, &test_error));
    assert_memory_equal(predictions, expected.predictions + 7, sizeof *predictions);
    assert_ok(tg_predict(model, NULL, 0, 0, NULL, NULL, &test_error));
}

static void *predict_all(void *into) {
    results *out = into;
    out->status = tg_predict(model, texts, MANY, 1, out->predictions, *out->probabilities, NULL);
    return NULL;
}

static void threads_share_a_model(void **state) {
    (void)state;
    static results each[THREADS];
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++)
        assert_int_equal(pthread_create(&threads[t], NULL, predict_all, &each[t]), 0);
    for (int t = 0; t < THREADS; t++) {
        pthread_join(threads[t], NULL);
        assert_memory_equal(&each[t], &expected, sizeof expected);
    }
}

static void a_loaded_model_equals_the_trained_one(void **state) {
    (void)state;
    static tg_prediction predictions[MANY];
    tg_model *loaded;
    assert_ok(tg_model_save(model, path, &test_error));
    assert_true(tg_is_model_file(path));
    assert_ok(tg_model_load(path, &loaded, &test_error));
    assert_ok(tg_predict(loaded, texts, MANY, 1, predictions, NULL, &test_error));
    assert_memory_equal(predictions, expected.predictions, sizeof predictions);
    assert_string_equal(tg_model_description(loaded), tg_model_description(model));
    tg_model_free(loaded);
}

static bool stop(void *context, const char *stage, uint64_t done, uint64_t total) {
    (void)context, (void)stage, (void)done, (void)total;
    return false;
}

static void a_monitor_cancels_training_and_evaluation(void **state) {
    (void)state;
    tg_monitor monitor = {.progress = stop};
    tg_model *unfinished = NULL;
    char *report = NULL;
    assert_fails(tg_train(data, NULL, NULL, NULL, &monitor, &unfinished, &test_error),
                 TG_ERROR_CANCELLED, "cancelled");
    assert_fails(tg_evaluate(model, data, 1, &monitor, &report, &test_error), TG_ERROR_CANCELLED,
                 "cancelled");
    assert_true(!unfinished && !report);
}

static void texts_without_labels_are_refused(void **state) {
    (void)state;
    tg_dataset *bare;
    tg_model *other;
    char *report;
    assert_ok(tg_dataset_new(texts, TEXTS, NULL, NULL, NULL, NULL, &bare, &test_error));
    assert_fails(tg_train(bare, NULL, NULL, NULL, NULL, &other, &test_error), TG_ERROR_FORMAT,
                 "training split is empty");
    assert_fails(tg_train(data, bare, NULL, NULL, NULL, &other, &test_error), TG_ERROR_FORMAT,
                 "validation split is empty");
    assert_fails(tg_evaluate(model, bare, 1, NULL, &report, &test_error), TG_ERROR_FORMAT,
                 "no text has a label");
    tg_dataset_free(bare);
}

/* Opens the model with a member of its description replaced, and its first calibration weight. */
static tg_status open_altered(const char *key, const char *value, float weight, tg_model **out) {
    tg_archive *copy;
    assert_ok(tg_archive_new("altered.tg", &copy, &test_error));
    const tg_array *array;
    for (size_t i = 0; (array = tg_archive_at(model->archive, i)); i++) {
        void *storage;
        assert_ok(tg_archive_add(copy, array->name, array->type, array->shape[0], array->shape[1],
                                 &storage, &test_error));
        memcpy(storage, array->data, array->count * tg_dtype_size(array->type));
        if (tg_is(array->name, TG_CALIBRATION_ARRAY))
            *(float *)storage = weight;
    }
    json_t *description = json_copy(model->description);
    json_object_set_new(description, key, json_loads(value, JSON_DECODE_ANY, NULL));
    char *text = json_dumps(description, 0);
    assert_ok(tg_archive_set_text(copy, TG_DESCRIPTION_KEY, text, &test_error));
    free(text);
    json_decref(description);
    return tg_model_open(copy, "cpu", out, &test_error);
}

static void a_damaged_description_is_refused(void **state) {
    (void)state;
    static const char *const changes[][2] = {{"labels", "[\"a\"]"},
                                             {"labels", "[\"a\", 2, \"c\"]"},
                                             {"labels", "[\"a\", \"b\", \"a\"]"},
                                             {"labels", "{}"},
                                             {"multi_label", "true"},
                                             {"columns", "null"},
                                             {"settings", "[]"},
                                             {"thresholds", "{\"answer\": -1, \"label\": 2}"}};
    tg_model *opened = NULL;
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++)
        assert_fails(open_altered(changes[i][0], changes[i][1], 0, &opened), TG_ERROR_FORMAT,
                     "altered.tg");
    assert_fails(open_altered("method", "\"future\"", 0, &opened), TG_ERROR_UNSUPPORTED, "newer");
    assert_fails(open_altered("note", "0", NAN, &opened), TG_ERROR_FORMAT, "calibration");
    assert_null(opened);
}

static void scores_that_overflow_are_an_error(void **state) {
    (void)state;
    tg_model *opened;
    tg_prediction prediction;
    assert_ok(open_altered("note", "0", 1e30F, &opened));
    assert_fails(tg_predict(opened, texts, 1, 1, &prediction, NULL, &test_error), TG_ERROR_NUMERIC,
                 "not finite");
    tg_model_free(opened);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_are_right_and_agree_with_the_probabilities),
        cmocka_unit_test(results_depend_on_neither_batch_nor_threads),
        cmocka_unit_test(threads_share_a_model),
        cmocka_unit_test(a_loaded_model_equals_the_trained_one),
        cmocka_unit_test(a_monitor_cancels_training_and_evaluation),
        cmocka_unit_test(texts_without_labels_are_refused),
        cmocka_unit_test(a_damaged_description_is_refused),
        cmocka_unit_test(scores_that_overflow_are_an_error),
    };
    return cmocka_run_group_tests(tests, train_model, free_model);
}
