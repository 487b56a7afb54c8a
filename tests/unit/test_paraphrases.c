/* Sentences, the journal of a long run, and the way of paraphrases into DoubleMix. */
#include "support/scratch.h"

#include <errno.h>

#include "api/task.h"
#include "base/span.h"
#include "method/neural/double_mix.h"
#include "translate/journal.h"
#include "translate/sentences.h"

static void assert_text(tg_text actual, const char *expected) {
    assert_int_equal(actual.size, strlen(expected));
    assert_memory_equal(actual.data, expected, actual.size);
}

/* ---- Sentences ---- */

static void sentences_end_where_a_reader_would_stop(void **state) {
    (void)state;
    static const char *const cases[][4] = {
        {"It broke. Why? \"Help!\" ", "It broke.", "Why?", "\"Help!\""},
        {"a fine film . . . but long . see it", "a fine film . . .", "but long .", "see it"},
        {"Dr. J. Smith paid 3.50, e.g. in the U.S. today", NULL},
        {"Late parcel\nIt never\ncame", "Late parcel", "It never\ncame"},
        {"It was 5. Then 6", "It was 5.", "Then 6"},
    };
    for (size_t c = 0; c < TG_COUNT(cases); c++) {
        tg_text rest = tg_span(cases[c][0]);
        if (!cases[c][1])
            assert_text(tg_take_sentence(&rest).words, cases[c][0]);
        for (size_t i = 1; i < 4 && cases[c][i]; i++)
            assert_text(tg_take_sentence(&rest).words, cases[c][i]);
        assert_int_equal(rest.size, 0);
    }
}

static void a_long_sentence_is_divided_after_a_clause(void **state) {
    (void)state;
    char text[501] = "";
    for (size_t at = 0; at < 500; at += 5)
        snprintf(text + at, sizeof text - at, "%s", at == 200 ? "one, " : "word ");
    tg_text rest = tg_span(text);
    assert_int_equal(tg_take_sentence(&rest).words.size, 204);
}

static void sentences_are_short_and_make_up_the_text(void **state) {
    (void)state;
    static const char *const bits[] = {"a",  "é", "包", "😀", " ", "\u3000",
                                       "\n", ".", ",",  ")", "B"};
    tg_random random = {1};
    for (size_t trial = 0; trial < 300; trial++) {
        tg_buffer text = {0};
        for (size_t i = 0, count = 1 + tg_random_below(&random, 900); i < count; i++) {
            const char *bit = bits[tg_random_below(&random, 1 + trial % TG_COUNT(bits))];
            assert_ok(tg_buffer_append(&text, bit, strlen(bit), &test_error));
        }
        const char *at = text.data;
        for (tg_text rest = {text.data, text.size}; rest.size;) {
            tg_sentence sentence = tg_take_sentence(&rest);
            assert_ptr_equal(sentence.words.data, at);
            assert_ptr_equal(sentence.gap.data, tg_end(sentence.words));
            assert_true(sentence.words.size <= TG_SENTENCE_BYTES && tg_is_utf8(sentence.words));
            assert_true(tg_end(sentence.gap) > at && !tg_has_letters(sentence.gap));
            at = tg_end(sentence.gap);
        }
        assert_ptr_equal(at, text.data + text.size);
        free(text.data);
    }
}

static void a_paraphrase_that_keeps_too_little_has_strayed(void **state) {
    (void)state;
    tg_text sentence = tg_span("My parcel has not arrived.");
    assert_false(tg_has_strayed(sentence, tg_span("THE PARCEL DID NOT COME.")));
    assert_true(tg_has_strayed(sentence, tg_span("The plot has no end in sight.")));
    assert_true(tg_has_strayed(sentence, (tg_text){0}));
    assert_false(tg_has_strayed(tg_span("Thanks!"), tg_span("Much obliged.")));
}

/* ---- The journal ---- */

enum { TEXTS = 3, FINGERPRINT = 42 };
static const tg_text paraphrases[TEXTS * TG_PARAPHRASES] = {{"a\n\"", 3}, {"", 0},  {"\0é", 3},
                                                            {"d", 1},     {"e", 1}, {"f", 1}};

/* Finishes the journal, a text at a time, and says how many it already held. */
static size_t resume(void) {
    tg_text held[TEXTS * TG_PARAPHRASES];
    tg_arena arena = {0};
    tg_augmentation run = {held, 0, TEXTS, .arena = &arena};
    tg_journal journal = {0};
    assert_ok(tg_journal_open(&journal, "journal", FINGERPRINT, &run, &test_error));
    size_t found = run.done;
    assert_int_equal(run.tally.trips, 10 * found);
    for (size_t i = 0; i < found * TG_PARAPHRASES; i++)
        assert_true(tg_same_text(held[i], paraphrases[i]));
    memcpy(held, paraphrases, sizeof held);
    while (run.done++ < TEXTS) {
        run.tally.trips += 10;
        assert_ok(tg_journal_append(&journal, &run, run.done - 1, &test_error));
    }
    tg_journal_close(&journal);
    tg_arena_free(&arena);
    return found;
}

static void a_journal_cut_anywhere_resumes(void **state) {
    (void)state;
    size_t size, resumed_size;
    assert_int_equal(resume(), 0);
    char *whole = read_scratch("journal", &size);
    for (size_t cut = 0; cut <= size; cut++) {
        size_t lines = tg_count_byte((tg_text){whole, cut}, '\n');
        write_scratch("journal", whole, cut);
        assert_int_equal(resume(), lines ? lines - 1 : 0);
        char *resumed = read_scratch("journal", &resumed_size);
        assert_true(tg_same_text((tg_text){resumed, resumed_size}, (tg_text){whole, size}));
        free(resumed);
    }
    free(whole);
}

static void *allocate_nothing(size_t size) {
    (void)size;
    errno = ENOMEM;
    return NULL;
}

static void a_lack_of_memory_costs_no_finished_work(void **state) {
    (void)state;
    tg_journal journal = {0};
    resume();
    json_set_alloc_funcs(allocate_nothing, free);
    tg_status status =
        tg_journal_open(&journal, "journal", FINGERPRINT, &(tg_augmentation){0}, &test_error);
    json_set_alloc_funcs(malloc, free);
    tg_journal_close(&journal);
    assert_fails(status, TG_ERROR_MEMORY, "out of memory");
    assert_int_equal(resume(), TEXTS);
}

static void a_journal_has_one_writer(void **state) {
    (void)state;
    tg_journal first = {0}, second = {0};
    tg_augmentation run = {0};
    assert_ok(tg_journal_open(&first, "journal", FINGERPRINT, &run, &test_error));
    assert_fails(tg_journal_open(&second, "journal", FINGERPRINT, &run, &test_error), TG_ERROR_IO,
                 "another run");
    tg_journal_close(&second);
    tg_journal_close(&first);
}

/* ---- Into training ---- */

/* Text "tN" has the paraphrase "pN" if N is odd, and always "qN". Every fifth has no label. */
static tg_dataset *read_numbered(void) {
    char file[2048] = "paraphrase_2,text,label,paraphrase_1\n";
    for (int n = 10; n < 60; n++)
        snprintf(file + strlen(file), sizeof file - strlen(file),
                 n % 2 ? "q%d,t%d,%s,p%d\n" : "q%d,t%d,%s,\n", n, n,
                 n % 5 ? (n % 3 ? "x" : "y") : "", n);
    write_scratch("data.csv", file, strlen(file));
    tg_dataset *data;
    assert_ok(
        tg_dataset_read("data.csv", TG_LABELS_REQUIRED, NULL, NULL, NULL, &data, &test_error));
    return data;
}

static void each_text_is_mixed_with_its_own_paraphrases(void **state) {
    (void)state;
    tg_dataset *data = read_numbered();
    tg_options options = tg_options_or_defaults(NULL);
    options.perturbation = 0; /* so the fallback is the text itself */
    tg_task task = {.options = &options};
    assert_ok(tg_task_gather(&task, data, NULL, NULL, &test_error));
    assert_true(task.valid_count > 0 && task.unlabeled_count > 0);
    tg_arena arena = {0};
    for (size_t i = 0; i < task.train_count; i++) {
        tg_text streams[TG_STREAMS];
        assert_ok(tg_perturb(&(tg_double_mix){&options}, &task, &i, 1, &(tg_random){1}, &arena,
                             streams, &test_error));
        const char *number = task.texts[i].data + 1;
        for (size_t k = 0; k < TG_STREAMS; k++) {
            assert_int_equal(*streams[k].data, (number[1] % 2 ? "tpq" : "ttq")[k]);
            assert_text((tg_text){streams[k].data + 1, streams[k].size - 1}, number);
        }
    }
    tg_arena_free(&arena);
    tg_task_free(&task);
    tg_dataset_free(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sentences_end_where_a_reader_would_stop),
        cmocka_unit_test(a_long_sentence_is_divided_after_a_clause),
        cmocka_unit_test(sentences_are_short_and_make_up_the_text),
        cmocka_unit_test(a_paraphrase_that_keeps_too_little_has_strayed),
        scratch_test(a_journal_cut_anywhere_resumes),
        scratch_test(a_lack_of_memory_costs_no_finished_work),
        scratch_test(a_journal_has_one_writer),
        scratch_test(each_text_is_mixed_with_its_own_paraphrases),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
