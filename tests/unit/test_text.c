/* Words, the string table, and texts as lists of ids. */
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/span.h"
#include "method/stored_vocabulary.h"
#include "support/check.h"
#include "text/corpus.h"

/* `expected` has a bar after each word. */
static void assert_words(const char *text, const char *expected) {
    tg_buffer joined = {0};
    tg_word_reader reader;
    tg_words_begin(&reader, tg_span(text));
    for (tg_text word; (word = tg_words_next(&reader)).size;) {
        assert_ok(tg_buffer_append(&joined, word.data, word.size, &test_error));
        assert_ok(tg_buffer_append(&joined, "|", 1, &test_error));
    }
    assert_ok(tg_buffer_append(&joined, "", 1, &test_error));
    assert_string_equal(joined.data, expected);
    free(joined.data);
}

static void splits_ascii(void **state) {
    (void)state;
    assert_words("", "");
    assert_words(" \t\r\n", "");
    assert_words("Don't PAY $12.50 --- ever!!!", "don|'|t|pay|$|12|.|50|-|ever|!|");
    assert_words("@AZ[`az{/09:", "@|az|[|`|az|{|/|09|:|");
    assert_words("Eightabc Internationalization", "eightabc|internationalization|");
}

static void splits_alike_wherever_a_window_ends(void **state) {
    (void)state;
    for (int gap = 0; gap <= 2 * TG_WORD_WINDOW; gap++) {
        char text[300];
        snprintf(text, sizeof text, "a%*s Word,,, Café--é x ...%*s Z9", gap, "", gap, "");
        assert_words(text, "a|word|,|café|-|é|x|.|z9|");
    }
    char rule[200] = "a";
    memset(rule + 1, '=', sizeof rule - 2);
    assert_words(rule, "a|=|");
}

static void folds_case_and_normalises(void **state) {
    (void)state;
    assert_words("CAFÉ cafe\u0301 Straße ΣΟΦΟΣ Привет", "café|café|strasse|σοφοσ|привет|");
    assert_words("ＡＢＣ１ ﬁne don’t", "abc1|fine|don|'|t|");
    assert_words("\ufeffsoft\u00adware a\u00a0b\u200bc", "software|a|b|c|");
    assert_words("हिन्दी भाषा 한국어 문장", "हिन्दी|भाषा|한국어|문장|");
}

static void splits_scripts_without_spaces(void **state) {
    (void)state;
    assert_words("我爱iPhone手机。", "我|爱|iphone|手|机|。|");
    assert_words("すきｶﾞ", "す|き|ガ|");
    assert_words("ที่นี่", "ที่|นี่|");
}

static void keeps_emoji_whole(void **state) {
    (void)state;
    assert_words("ok👍🏽😀😀", "ok|👍🏽|😀|😀|");
    assert_words("🇫🇷🇩🇪 ❤\ufe0f❤", "🇫🇷|🇩🇪|❤|❤|");
    assert_words("👩\u200d💻x", "👩💻|x|");
}

static void survives_any_bytes(void **state) {
    (void)state;
    assert_words("ab\xff\xfegh \xe4\xb8", "ab|gh|");
    tg_random random = {1};
    for (int trial = 0; trial < 2000; trial++) {
        size_t size = 1 + tg_random_below(&random, 200);
        char *bytes = malloc(size);
        assert_non_null(bytes);
        for (size_t at = 0; at < size; at++)
            bytes[at] = (char)tg_random_next(&random);
        tg_word_reader reader;
        tg_words_begin(&reader, (tg_text){bytes, size});
        for (tg_text word; (word = tg_words_next(&reader)).size;)
            tg_is_punctuation(word);
        assert_ptr_equal(reader.at, bytes + size);
        free(bytes);
    }
}

static void cuts_long_runs_without_loss(void **state) {
    (void)state;
    /* Each case is a character, and the bytes that it normalises to. */
    const tg_text cases[] = {{"a", 1}, {"é", 2}, {"\ufdfa", 33}};
    for (size_t c = 0; c < TG_COUNT(cases); c++) {
        tg_buffer run = {0};
        for (int i = 0; i < 150; i++)
            assert_ok(tg_buffer_append(&run, cases[c].data, strlen(cases[c].data), &test_error));
        tg_word_reader reader;
        tg_words_begin(&reader, (tg_text){run.data, run.size});
        size_t total = 0;
        for (tg_text word; (word = tg_words_next(&reader)).size;)
            total += word.size;
        assert_int_equal(total, 150 * cases[c].size);
        free(run.data);
    }
}

static tg_text numeral(char buffer[16], int number) {
    return (tg_text){buffer, (size_t)snprintf(buffer, 16, "%d", number)};
}

static void vocabulary_is_used_in_place(void **state) {
    (void)state;
    char buffer[16];
    tg_vocabulary built = {0};
    assert_int_equal(tg_vocabulary_find(&built, tg_span("0")), TG_UNKNOWN);
    for (int i = 0; i < 2000; i++) {
        int32_t id;
        assert_ok(tg_vocabulary_add(&built, numeral(buffer, i % 1000), &id, &test_error));
        assert_int_equal(id, i % 1000);
    }
    tg_archive *archive;
    tg_vocabulary opened;
    assert_ok(tg_archive_new("model", &archive, &test_error));
    assert_ok(tg_vocabulary_store(&built, archive, "words", &test_error));
    tg_vocabulary_free(&built);
    assert_ok(tg_vocabulary_store(&built, archive, "none", &test_error));
    assert_ok(tg_vocabulary_open(archive, "none", &opened, &test_error));
    assert_int_equal(tg_vocabulary_find(&opened, tg_span("0")), TG_UNKNOWN);
    assert_ok(tg_vocabulary_open(archive, "words", &opened, &test_error));
    for (int i = 0; i < 2000; i++)
        assert_int_equal(tg_vocabulary_find(&opened, numeral(buffer, i)),
                         i < 1000 ? i : TG_UNKNOWN);

    uint32_t *places[] = {&opened.start[5], &opened.start[1000], &opened.slots[7]};
    for (size_t p = 0; p < TG_COUNT(places); p++) {
        uint32_t right = *places[p];
        *places[p] = 100000;
        assert_fails(tg_vocabulary_open(archive, "words", &built, &test_error), TG_ERROR_FORMAT,
                     "damaged");
        *places[p] = right;
    }
    for (size_t slot = 0; slot < opened.slot_count; slot++)
        opened.slots[slot] = 1; /* a lookup would never end */
    assert_fails(tg_vocabulary_open(archive, "words", &built, &test_error), TG_ERROR_FORMAT,
                 "damaged");
    tg_archive_free(archive);
}

/* `expected` has each list's ids as digits, then a bar. */
static void assert_lists(const tg_lists *lists, const char *expected) {
    for (size_t i = 0; i < lists->count; i++) {
        for (size_t at = 0; at < tg_list_size(lists, i); at++)
            assert_int_equal('0' + tg_list(lists, i)[at], *expected++);
        assert_int_equal('|', *expected++);
    }
    assert_string_equal(expected, "");
}

static void corpus_keeps_the_commonest_words(void **state) {
    (void)state;
    const tg_text texts[] = {tg_span("d b A"), tg_span(""), tg_span("c a c"), tg_span("b a")};
    const struct {
        tg_word_limits limits;
        const char *expected;
    } cases[] = {{{0, 0}, "310||202|10|"}, {{2, 0}, "10||202|10|"}, {{1, 2}, "10||0|10|"}};
    for (size_t c = 0; c < TG_COUNT(cases); c++)
        for (int threads = 1; threads <= 5; threads += 2) {
            tg_corpus corpus;
            assert_ok(tg_corpus_build(texts, 4, cases[c].limits, threads, &corpus, &test_error));
            assert_lists(&corpus.documents, cases[c].expected);
            assert_int_equal(tg_vocabulary_find(&corpus.vocabulary, tg_span("b")), 1);
            tg_corpus_free(&corpus);
        }
}

static void a_whole_corpus_narrows_to_its_commonest_words(void **state) {
    (void)state;
    const tg_text texts[] = {tg_span("d b A"), tg_span(""), tg_span("c a c"), tg_span("b a d")};
    tg_corpus corpus;
    tg_lists narrow;
    assert_ok(tg_corpus_build(texts, 4, (tg_word_limits){1, 0}, 2, &corpus, &test_error));
    assert_int_equal(tg_words_within(&corpus, (tg_word_limits){3, 0}), 1);
    assert_int_equal(tg_words_within(&corpus, (tg_word_limits){2, 3}), 3);
    assert_ok(tg_lists_below(&corpus.documents, 2, 2, &narrow, &test_error));
    assert_lists(&narrow, "10||0|01|");
    tg_lists_free(&narrow);
    tg_corpus_free(&corpus);
}

static void minimum_count_grows_with_the_corpus(void **state) {
    (void)state;
    tg_buffer text = {0};
    for (int i = 0; i < 300000; i++)
        assert_ok(tg_buffer_append(&text, "a ", 2, &test_error));
    const tg_text texts[] = {{text.data, text.size}, tg_span("b b b c c")};
    tg_corpus corpus;
    assert_ok(tg_corpus_build(texts, 2, (tg_word_limits){0}, 1, &corpus, &test_error));
    assert_int_equal(corpus.vocabulary.count, 2);
    tg_corpus_free(&corpus);
    free(text.data);
}

static void encoding_reports_the_known_share(void **state) {
    (void)state;
    tg_corpus corpus;
    assert_ok(
        tg_corpus_build(&(tg_text){"a b !", 5}, 1, (tg_word_limits){0}, 1, &corpus, &test_error));
    const tg_text texts[] = {tg_span("B x a y!"), tg_span("zzz!"), {0}, tg_span("a")};
    tg_lists lists;
    float known[4];
    assert_ok(tg_encode_words(&corpus.vocabulary, texts, 4, 2, &lists, known, &test_error));
    assert_lists(&lists, "102|2||0|");
    assert_memory_equal(known, ((float[]){0.5F, 0, 0, 1}), sizeof known);
    tg_lists_free(&lists);
    tg_corpus_free(&corpus);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_ascii),
        cmocka_unit_test(splits_alike_wherever_a_window_ends),
        cmocka_unit_test(folds_case_and_normalises),
        cmocka_unit_test(splits_scripts_without_spaces),
        cmocka_unit_test(keeps_emoji_whole),
        cmocka_unit_test(survives_any_bytes),
        cmocka_unit_test(cuts_long_runs_without_loss),
        cmocka_unit_test(vocabulary_is_used_in_place),
        cmocka_unit_test(corpus_keeps_the_commonest_words),
        cmocka_unit_test(a_whole_corpus_narrows_to_its_commonest_words),
        cmocka_unit_test(minimum_count_grows_with_the_corpus),
        cmocka_unit_test(encoding_reports_the_known_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
