/* Tiny tokenizers give the ids that the `tokenizers` library gave (fixtures/make_tokenizers.py). */
#include <jansson.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "support/check.h"
#include "text/subword/tokenizer.h"

#define TEXT(literal) ((tg_text){literal, sizeof(literal) - 1})

static const char *const NAMES[] = {"bert_uncased", "bert_cased",   "whitespace",
                                    "roberta",      "prefix_space", "xlm_roberta",
                                    "xlnet",        "first_mark",   "unsplit"};

static json_t *load(const char *name, const char *ending) {
    tg_path path;
    assert_ok(tg_path_format(&path, &test_error, FIXTURES "/tokenizers/%s%s", name, ending));
    json_t *json = json_load_file(path.text, JSON_ALLOW_NUL, NULL);
    assert_non_null(json);
    return json;
}

static tg_status open_json(const json_t *json, tg_tokenizer **tokenizer) {
    char *text = json_dumps(json, 0);
    tg_status status =
        tg_tokenizer_open((tg_text){text, strlen(text)}, "tiny.json", tokenizer, &test_error);
    free(text);
    return status;
}

static tg_tokenizer *open_fixture(const char *name) {
    tg_path path;
    tg_text json;
    tg_tokenizer *tokenizer;
    assert_ok(tg_path_format(&path, &test_error, FIXTURES "/tokenizers/%s.json", name));
    assert_ok(tg_file_map(path.text, &json, &test_error));
    assert_ok(tg_tokenizer_open(json, name, &tokenizer, &test_error));
    tg_file_unmap(&json);
    return tokenizer;
}

/* Opens a fixture in which the members of `changes`, JSON with ' for ", are replaced. */
static tg_status open_changed(const char *name, const char *changes, tg_tokenizer **tokenizer) {
    char *text = strdup(changes);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *json = load(name, ".json"), *members = json_loads(text, 0, NULL);
    assert_int_equal(json_object_update_recursive(json, members), 0);
    tg_status status = open_json(json, tokenizer);
    json_decref(members);
    json_decref(json);
    free(text);
    return status;
}

static tg_lists encode(const tg_tokenizer *tokenizer, const tg_text *texts, size_t count,
                       size_t limit) {
    tg_lists ids;
    assert_ok(tg_tokenizer_encode(tokenizer, texts, count, limit, 1, &ids, NULL, &test_error));
    return ids;
}

static void assert_same_ids(const tg_tokenizer *tokenizer, tg_text first, tg_text second,
                            size_t limit) {
    tg_lists ids = encode(tokenizer, (tg_text[]){first, second}, 2, limit);
    assert_int_equal(tg_list_size(&ids, 0), tg_list_size(&ids, 1));
    assert_memory_equal(tg_list(&ids, 0), tg_list(&ids, 1),
                        tg_list_size(&ids, 0) * sizeof(int32_t));
    tg_lists_free(&ids);
}

/* ---- Ids ---- */

/* A text that is cut keeps its first ids and the special tokens that close it. */
static void assert_ids(const tg_lists *actual, size_t index, const json_t *expected, size_t limit,
                       size_t closing) {
    size_t whole = json_array_size(expected), size = TG_MIN(whole, limit);
    assert_int_equal(tg_list_size(actual, index), size);
    for (size_t i = 0; i < size; i++) {
        size_t at = i + closing < size ? i : i + whole - size;
        assert_int_equal(tg_list(actual, index)[i],
                         json_integer_value(json_array_get(expected, at)));
    }
}

static void check_fixture(const char *name, const tg_text *texts, size_t count) {
    tg_tokenizer *tokenizer = open_fixture(name);
    json_t *expected = load(name, ".ids.json"), *lists;
    int size, closing;
    assert_int_equal(json_unpack(expected, "{s:i, s:i, s:o}", "size", &size, "closing_tokens",
                                 &closing, "ids", &lists),
                     0);
    assert_int_equal(tg_tokenizer_size(tokenizer), size);
    static const size_t limits[] = {SIZE_MAX, 3, 4, 7, 20};
    for (size_t l = 0; l < TG_COUNT(limits); l++) {
        tg_lists ids;
        size_t cut, expected_cut = 0;
        assert_ok(tg_tokenizer_encode(tokenizer, texts, count, limits[l], 1 + l % 2, &ids, &cut,
                                      &test_error));
        for (size_t i = 0; i < count; i++) {
            assert_ids(&ids, i, json_array_get(lists, i), limits[l], closing);
            expected_cut += json_array_size(json_array_get(lists, i)) > limits[l];
        }
        assert_int_equal(cut, expected_cut);
        tg_lists_free(&ids);
    }
    json_decref(expected);
    tg_tokenizer_free(tokenizer);
}

static void ids_are_the_librarys(void **state) {
    (void)state;
    json_t *list = load("texts", ".json");
    tg_text texts[64];
    size_t count = json_array_size(list);
    assert_in_range(count, 1, TG_COUNT(texts));
    for (size_t i = 0; i < count; i++) {
        const json_t *text = json_array_get(list, i);
        texts[i] = (tg_text){json_string_value(text), json_string_length(text)};
    }
    for (size_t i = 0; i < TG_COUNT(NAMES); i++)
        check_fixture(NAMES[i], texts, count);
    json_decref(list);
}

static void each_invalid_byte_reads_as_the_replacement_character(void **state) {
    (void)state;
    for (size_t i = 0; i < TG_COUNT(NAMES); i++) {
        tg_tokenizer *tokenizer = open_fixture(NAMES[i]);
        assert_same_ids(tokenizer, TEXT("my \xFF\0 \xED\xA0\x80 km\xE2\x82"),
                        TEXT("my \uFFFD\0 \uFFFD\uFFFD\uFFFD km\uFFFD\uFFFD"), SIZE_MAX);
        assert_same_ids(tokenizer, (tg_text){NULL, 0}, TEXT(""), SIZE_MAX);
        tg_tokenizer_free(tokenizer);
    }
}

/* Work that grew with the square of these sizes would not finish. */
static void a_huge_word_starts_with_the_ids_it_has_uncut(void **state) {
    (void)state;
    static const char *const units[] = {"--", "  ", "\u0301\u0323", "<mask>x"};
    for (size_t u = 0; u < TG_COUNT(units); u++) {
        tg_buffer word = {0};
        while (word.size < 1 << 18)
            assert_ok(tg_buffer_append(&word, units[u], strlen(units[u]), &test_error));
        for (size_t i = 0; i < TG_COUNT(NAMES); i++) {
            tg_tokenizer *tokenizer = open_fixture(NAMES[i]);
            tg_text text = {word.data, word.size};
            tg_lists whole = encode(tokenizer, &text, 1, SIZE_MAX);
            tg_lists cut = encode(tokenizer, &text, 1, 50);
            assert_int_equal(cut.start[1], TG_MIN(whole.start[1], 50));
            assert_memory_equal(cut.ids, whole.ids, TG_MIN(cut.start[1], 48) * sizeof *cut.ids);
            tg_lists_free(&whole);
            tg_lists_free(&cut);
            tg_tokenizer_free(tokenizer);
        }
        free(word.data);
    }
}

static void a_step_that_spans_words_sees_the_whole_text(void **state) {
    (void)state;
    static const char *const changes[] = {
        "{'normalizer': {'type': 'Replace', 'pattern': {'Regex': 'my.*km'}, 'content': 'x'}}",
        "{'added_tokens': [{'id': 1, 'normalized': false, 'content': 'x'}, {'id': 1,"
        " 'normalized': true, 'content': 'my parcel is a very long way off by the km'}]}"};
    for (size_t i = 0; i < TG_COUNT(changes); i++) {
        tg_tokenizer *tokenizer;
        assert_ok(open_changed("bert_cased", changes[i], &tokenizer));
        assert_same_ids(tokenizer, TEXT("my parcel is a very long way off by the km"), TEXT("x"),
                        3);
        tg_tokenizer_free(tokenizer);
    }
}

static void a_batch_may_be_empty_but_a_limit_must_leave_room(void **state) {
    (void)state;
    tg_tokenizer *tokenizer = open_fixture("bert_cased");
    tg_lists ids = encode(tokenizer, NULL, 0, 3);
    assert_int_equal(ids.count, 0);
    tg_lists_free(&ids);
    assert_fails(tg_tokenizer_encode(tokenizer, &TEXT("a"), 1, 2, 1, &ids, NULL, &test_error),
                 TG_ERROR_ARGUMENT, "at least 3");
    tg_tokenizer_free(tokenizer);
}

/* ---- Files that are refused ---- */

typedef struct {
    const char *fixture, *changes, *phrase;
} refusal;

static void assert_refused(const refusal *cases, size_t count, tg_status status) {
    for (size_t i = 0; i < count; i++) {
        tg_tokenizer *tokenizer = NULL;
        assert_fails(open_changed(cases[i].fixture, cases[i].changes, &tokenizer), status,
                     cases[i].phrase);
        assert_non_null(strstr(test_error.message, "tiny.json"));
        assert_null(tokenizer);
    }
}

static void an_unsupported_part_is_named(void **state) {
    (void)state;
    static const refusal cases[] = {
        {"xlnet", "{'normalizer': {'type': 'Nmt'}}", "normalizer \"Nmt\""},
        {"xlnet", "{'pre_tokenizer': {'type': 'Digits'}}", "pre-tokenizer \"Digits\""},
        {"xlnet", "{'post_processor': {'type': 'Other'}}", "post-processor \"Other\""},
        {"xlnet", "{'post_processor': {'single': []}}", "the text 0 times"},
        {"xlnet", "{'model': {'type': 'WordLevel'}}", "model \"WordLevel\""},
        {"xlnet", "{'model': {'byte_fallback': true}}", "byte_fallback"},
        {"xlnet", "{'model': {'unk_id': null}}", "without unk_id"},
        {"first_mark", "{'normalizer': {'type': 'NFC'}}", "\"first\" after a normalizer"},
        {"roberta", "{'pre_tokenizer': null}", "without the ByteLevel"},
        {"roberta", "{'model': {'dropout': 0.1}}", "dropout"},
        {"roberta", "{'model': {'ignore_merges': true}}", "ignore_merges"},
        {"roberta", "{'model': {'end_of_word_suffix': '</w>'}}", "end_of_word_suffix"},
        {"roberta", "{'normalizer': {'type': 'Replace', 'pattern': {'Regex': '('}, 'content': ''}}",
         "pattern \"(\""},
        {"roberta",
         "{'normalizer': {'type': 'Replace', 'pattern': {'Regex': 'a*'}, 'content': ''}}",
         "matches empty text"}};
    assert_refused(cases, TG_COUNT(cases), TG_ERROR_UNSUPPORTED);
    tg_tokenizer *tokenizer;
    assert_fails(tg_tokenizer_open(TEXT("{\"\\u0000\": 1}"), "nul.json", &tokenizer, &test_error),
                 TG_ERROR_UNSUPPORTED, "NUL");
}

static void a_malformed_part_is_named(void **state) {
    (void)state;
    static const refusal cases[] = {
        {"bert_cased", "{'model': null}", "not a tokenizer.json"},
        {"bert_cased", "{'model': {'unk_token': '[UNK]'}}", "lacks its unk_token"},
        {"bert_cased", "{'model': {'vocab': {'a': -1}}}", "token id"},
        {"bert_cased", "{'model': {'vocab': {'a': 4294967296}}}", "token id"},
        {"bert_cased", "{'post_processor': {'cls': 1}}", "token id"},
        {"bert_cased", "{'normalizer': 1}", "normalizers has no type"},
        {"bert_cased", "{'added_tokens': [{'id': 1}]}", "added token"},
        {"roberta", "{'model': {'merges': ['ab']}}", "merge 0"},
        {"roberta", "{'model': {'merges': [['q', 'z']]}}", "\"qz\""},
        {"xlnet", "{'model': {'unk_id': 9999}}", "unk_id"},
        {"xlnet", "{'model': {'vocab': [['a', 0], ['b']]}}", "entry 1"},
        {"xlnet", "{'post_processor': {'special_tokens': null}}", "template"},
        {"xlnet", "{'pre_tokenizer': {'type': 'Metaspace', 'replacement': ''}}", "one character"},
        {"xlnet", "{'normalizer': {'type': 'Precompiled', 'precompiled_charsmap': '/////w=='}}",
         "cut short"},
        {"xlnet", "{'normalizer': {'type': 'Precompiled', 'precompiled_charsmap': 'AAAAAP8='}}",
         "not UTF-8"}};
    assert_refused(cases, TG_COUNT(cases), TG_ERROR_FORMAT);
    tg_tokenizer *tokenizer;
    assert_fails(tg_tokenizer_open(TEXT("{\n\"model\": "), "cut.json", &tokenizer, &test_error),
                 TG_ERROR_FORMAT, "cut.json: line 2");
}

static void a_normalizer_cannot_blow_a_text_up(void **state) {
    (void)state;
    tg_tokenizer *tokenizer;
    assert_ok(open_changed("bert_cased",
                           "{'normalizer': {'type': 'Replace', 'pattern': {'String': 'a'},"
                           " 'content': 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa'}}",
                           &tokenizer));
    tg_lists ids;
    assert_fails(tg_tokenizer_encode(tokenizer, &TEXT("aa"), 1, 9, 1, &ids, NULL, &test_error),
                 TG_ERROR_UNSUPPORTED, "32 times as long");
    tg_tokenizer_free(tokenizer);
}

/* Each base64 digit of a character map is damaged in turn. */
static void a_damaged_character_map_is_refused_or_harmless(void **state) {
    (void)state;
    json_t *json = load("xlm_roberta", ".json"), *map;
    assert_int_equal(json_unpack(json, "{s:{s:[{s:o}]}}", "normalizer", "normalizers",
                                 "precompiled_charsmap", &map),
                     0);
    json_object_set_new(json_object_get(json, "model"), "vocab", json_pack("[[s,f]]", "a", 0.0));
    char *digits = strdup(json_string_value(map));
    for (char *digit = digits; *digit; digit++) {
        char original = *digit;
        *digit = '/';
        json_string_set(map, digits);
        *digit = original;
        tg_tokenizer *tokenizer;
        tg_status status = open_json(json, &tokenizer);
        if (status != TG_OK) {
            assert_fails(status, TG_ERROR_FORMAT, "precompiled_charsmap");
            continue;
        }
        tg_lists ids = encode(tokenizer, &TEXT("A\u0301 e\u0301\t\x01ªﬁ™Ａﾊﾟ"), 1, SIZE_MAX);
        for (size_t i = 0; i < ids.start[1]; i++)
            assert_in_range(ids.ids[i], 0, tg_tokenizer_size(tokenizer) - 1);
        tg_lists_free(&ids);
        tg_tokenizer_free(tokenizer);
    }
    free(digits);
    json_decref(json);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_are_the_librarys),
        cmocka_unit_test(each_invalid_byte_reads_as_the_replacement_character),
        cmocka_unit_test(a_huge_word_starts_with_the_ids_it_has_uncut),
        cmocka_unit_test(a_step_that_spans_words_sees_the_whole_text),
        cmocka_unit_test(a_batch_may_be_empty_but_a_limit_must_leave_room),
        cmocka_unit_test(an_unsupported_part_is_named),
        cmocka_unit_test(a_malformed_part_is_named),
        cmocka_unit_test(a_normalizer_cannot_blow_a_text_up),
        cmocka_unit_test(a_damaged_character_map_is_refused_or_harmless)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
