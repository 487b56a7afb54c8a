/* Datasets in memory: the label table, the summary, mapping and splitting. */
#include <stdio.h>

#include "base/options.h"
#include "base/span.h"
#include "data/dataset.h"
#include "support/check.h"

enum { MOST_TEXTS = 1200 };

/* Rows to build a dataset from; a row's labels are single letters. */
typedef struct {
    char strings[MOST_TEXTS][16];
    tg_text texts[MOST_TEXTS], labels[3 * MOST_TEXTS];
    size_t label_counts[MOST_TEXTS], count, label_count;
} sample;

/* Adds `count` rows whose texts are distinct, but for runs of `copies`. */
static void add_rows(sample *rows, size_t count, const char *letters, size_t copies) {
    for (size_t i = 0, first = rows->count; i < count; i++) {
        char *text = rows->strings[rows->count];
        snprintf(text, sizeof *rows->strings, "%zu", first + i - i % copies);
        rows->texts[rows->count] = tg_span(text);
        rows->label_counts[rows->count++] = strlen(letters);
        for (const char *letter = letters; *letter; letter++)
            rows->labels[rows->label_count++] = (tg_text){letter, 1};
    }
}

static tg_dataset *build(const sample *rows) {
    tg_options options;
    tg_options_init(&options);
    options.multi_label = true;
    tg_dataset *dataset;
    assert_ok(tg_dataset_new(rows->texts, rows->count, rows->labels, rows->label_counts, &options,
                             NULL, &dataset, &test_error));
    return dataset;
}

/* Each string is both a text and its label. */
static tg_dataset *labeled_as(const char *const *names, size_t count) {
    tg_text labels[8];
    for (size_t i = 0; i < count; i++)
        labels[i] = tg_span(names[i]);
    tg_dataset *dataset;
    assert_ok(tg_dataset_new(labels, count, labels, NULL, NULL, NULL, &dataset, &test_error));
    return dataset;
}

static void classes_are_sorted_with_numbers_by_value(void **state) {
    (void)state;
    const char *names[] = {"b", "10", " B", "", "2", "a,c", "b"};
    const char *sorted[] = {"2", "10", "a,c", "b"};
    tg_dataset *dataset = labeled_as(names, TG_COUNT(names));
    assert_int_equal(tg_dataset_class_count(dataset), 4);
    for (size_t i = 0; i < 4; i++)
        assert_string_equal(tg_dataset_class_name(dataset, i), sorted[i]);
    assert_int_equal(tg_dataset_class_size(dataset, 3), 3);
    const int32_t *classes;
    assert_int_equal(tg_dataset_labels(dataset, 3, &classes), 0);
    assert_int_equal(tg_dataset_labels(dataset, 1, &classes), 1);
    assert_int_equal(classes[0], 1);
    tg_dataset_free(dataset);
}

static void bad_input_is_refused(void **state) {
    (void)state;
    tg_text good[] = {tg_span("a"), tg_span("b")}, bad[] = {tg_span("a"), tg_span("\xff")};
    size_t two = 2;
    tg_dataset *dataset;
    assert_fails(tg_dataset_new(bad, 2, good, NULL, NULL, NULL, &dataset, &test_error),
                 TG_ERROR_FORMAT, "text 2");
    assert_fails(tg_dataset_new(good, 1, good, &two, NULL, NULL, &dataset, &test_error),
                 TG_ERROR_FORMAT, "2 labels");
    assert_fails(tg_dataset_new(good, 0, NULL, NULL, NULL, NULL, &dataset, &test_error),
                 TG_ERROR_ARGUMENT, "at least one");
    assert_fails(
        tg_dataset_read("absent.csv", TG_LABELS_REQUIRED, NULL, NULL, NULL, &dataset, &test_error),
        TG_ERROR_IO, "absent.csv");
}

static void the_summary_counts_characters_and_copies(void **state) {
    (void)state;
    tg_text texts[] = {tg_span("née"), tg_span(" "), tg_span("née"), tg_span("née"),
                       tg_span("longer")};
    tg_text labels[] = {tg_span("a"), tg_span("a"), tg_span("b"), tg_span(""), tg_span("b")};
    tg_dataset *dataset;
    tg_dataset_summary summary;
    assert_ok(tg_dataset_new(texts, 5, labels, NULL, NULL, NULL, &dataset, &test_error));
    assert_ok(tg_dataset_summarize(dataset, &summary, &test_error));
    tg_dataset_summary expected = {5, 1, 1, 2, 1, {0, 3, 6, 6, 3.0}};
    assert_memory_equal(&summary, &expected, offsetof(tg_dataset_summary, characters.mean));
    assert_near(summary.characters.mean, 3, 0);
    tg_dataset_free(dataset);
}

static void labels_map_onto_another_table(void **state) {
    (void)state;
    const char *table[] = {"zebra", "Ant", "1"}, *names[] = {"ANT", "new", "1.0", "zebra", ""};
    tg_dataset *dataset = labeled_as(names, TG_COUNT(names));
    tg_mapped_labels mapped;
    assert_ok(tg_dataset_map_labels(dataset, table, 3, false, &mapped, &test_error));
    assert_int_equal(mapped.classes, 4);
    assert_string_equal(mapped.class_names[3], "new");
    assert_int_equal(mapped.labels.start[5], 4);
    assert_memory_equal(mapped.labels.ids, ((int32_t[]){1, 3, 2, 0}), 4 * sizeof(int32_t));
    tg_mapped_labels_free(&mapped);

    assert_ok(tg_dataset_map_labels(dataset, table, 3, true, &mapped, &test_error));
    assert_int_equal(mapped.classes, 5);
    assert_string_equal(mapped.class_names[mapped.labels.ids[0]], "ANT");
    tg_mapped_labels_free(&mapped);
    tg_dataset_free(dataset);
}

/* Splits, checks that every text is listed once and in the right part, and counts by class. */
static void count_held(const tg_dataset *dataset, double share, uint64_t seed, bool *held,
                       size_t *class_held) {
    tg_split split;
    bool listed[MOST_TEXTS] = {0};
    assert_ok(tg_dataset_split(dataset, share, seed, &split, &test_error));
    size_t labeled = split.train_count + split.valid_count;
    assert_int_equal(labeled + split.unlabeled_count, dataset->count);
    for (size_t i = 0; i < dataset->count; i++) {
        size_t text = split.order[i], size = tg_list_size(&dataset->labels, text);
        assert_false(listed[text]);
        assert_int_equal(size > 0, i < labeled);
        listed[text] = true;
        held[text] = i >= split.train_count && i < labeled;
        for (size_t j = 0; held[text] && j < size; j++)
            class_held[tg_list(&dataset->labels, text)[j]]++;
    }
    free(split.order);
}

static void a_split_is_stratified_and_seeded(void **state) {
    (void)state;
    static sample rows;
    add_rows(&rows, 700, "a", 1);
    add_rows(&rows, 5, "", 1);
    add_rows(&rows, 200, "ab", 1);
    add_rows(&rows, 50, "bc", 1);
    add_rows(&rows, 1, "d", 1);
    tg_dataset *dataset = build(&rows);
    bool held[3][MOST_TEXTS] = {0};
    for (size_t run = 0; run < 3; run++) {
        size_t class_held[4] = {0};
        count_held(dataset, 0.1, run / 2, held[run], class_held);
        assert_memory_equal(class_held, ((size_t[]){90, 25, 5, 0}), sizeof class_held);
    }
    assert_memory_equal(held[0], held[1], MOST_TEXTS);
    assert_memory_not_equal(held[0], held[2], MOST_TEXTS);
    size_t class_held[4] = {0};
    count_held(dataset, 0, 1, held[0], class_held);
    assert_int_equal(class_held[0], 0);
    tg_dataset_free(dataset);
}

static void copies_stay_together_and_every_class_trains(void **state) {
    (void)state;
    static sample rows;
    add_rows(&rows, 300, "a", 3);
    add_rows(&rows, 3, "b", 3);
    tg_dataset *dataset = build(&rows);
    for (uint64_t seed = 0; seed < 10; seed++) {
        bool held[MOST_TEXTS] = {0};
        size_t class_held[2] = {0};
        count_held(dataset, 0.5, seed, held, class_held);
        assert_in_range(class_held[0], 147, 153);
        assert_int_equal(class_held[1], 0);
        for (size_t i = 0; i < rows.count; i++)
            assert_int_equal(held[i], held[i - i % 3]);
    }
    tg_dataset_free(dataset);
}

static void small_classes_add_up_to_the_share(void **state) {
    (void)state;
    static sample rows;
    const char *letters[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"};
    for (size_t i = 0; i < 10; i++)
        add_rows(&rows, 3, letters[i], 1);
    tg_dataset *dataset = build(&rows);
    tg_split split;
    assert_ok(tg_dataset_split(dataset, 0.1, 1, &split, &test_error));
    assert_int_equal(split.valid_count, 3);
    free(split.order);
    tg_dataset_free(dataset);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(classes_are_sorted_with_numbers_by_value),
        cmocka_unit_test(bad_input_is_refused),
        cmocka_unit_test(the_summary_counts_characters_and_copies),
        cmocka_unit_test(labels_map_onto_another_table),
        cmocka_unit_test(a_split_is_stratified_and_seeded),
        cmocka_unit_test(copies_stay_together_and_every_class_trains),
        cmocka_unit_test(small_classes_add_up_to_the_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
