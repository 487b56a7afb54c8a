/* T5 against transformers, and batched decoding. fixtures/make_translators.py writes the cases. */
#include "support/check.h"

#include <math.h>

#include "kernel/cpu.h"
#include "nn/ops.h"
#include "translate/decode.h"

enum { MOST_TOKENS = 64, VOCABULARY = 25 };

typedef struct {
    char folder[1024];
    tg_device *device;
    tg_generator *generator;
    json_t *cases;
} fixture;

typedef struct {
    tg_request request;
    int32_t source[MOST_TOKENS], output[MOST_TOKENS];
} sequence;

static void open_fixture(fixture *f, const char *name, tg_isa isa, int threads, bool integer,
                         bool host_visible) {
    char path[2 * sizeof f->folder];
    snprintf(f->folder, sizeof f->folder, "%s/translators/%s", FIXTURES, name);
    snprintf(path, sizeof path, "%s/cases.json", f->folder);
    f->cases = json_load_file(path, 0, NULL);
    assert_true(json_array_size(f->cases) > 0);
    assert_ok(tg_cpu_open(isa, threads, &f->device, &test_error));
    f->device->host_visible = host_visible;
    assert_ok(tg_generator_open(f->folder, f->device, integer, NULL, &f->generator, &test_error));
}

static void close_fixture(fixture *f) {
    json_decref(f->cases);
    tg_generator_free(f->generator);
    tg_device_close(f->device);
}

/* The cases repeat, each time with other draws. */
static tg_request *prepare(const fixture *f, size_t index, sequence *s) {
    const json_t *one = json_array_get(f->cases, index % json_array_size(f->cases));
    const char *prompt = json_string_value(json_object_get(one, "prompt"));
    tg_lists ids = {0};
    assert_ok(tg_tokenizer_encode(f->generator->tokenizer, &(tg_text){prompt, strlen(prompt)}, 1,
                                  MOST_TOKENS, 1, &ids, NULL, &test_error));
    *s = (sequence){{s->source, tg_list_size(&ids, 0),
                     (size_t)json_integer_value(json_object_get(one, "limit")),
                     tg_random_stream(1, index), s->output}};
    memcpy(s->source, ids.ids, s->request.source_length * sizeof *ids.ids);
    tg_lists_free(&ids);
    return &s->request;
}

static void decode(const fixture *f, sequence *sequences, size_t first, size_t count,
                   float temperature) {
    tg_request **requests = calloc(count, sizeof *requests);
    for (size_t i = 0; i < count; i++)
        requests[i] = prepare(f, first + i, &sequences[i]);
    assert_ok(
        tg_decode(f->generator, requests, count, temperature, (tg_progress_range){0}, &test_error));
    free(requests);
}

static void check_output(const fixture *f, const tg_request *request, const json_t *expected) {
    const json_t *ids = json_object_get(expected, "ids"), *text = json_object_get(expected, "text");
    assert_int_equal(request->length, json_array_size(ids));
    assert_int_equal(request->ended, request->length < request->limit);
    for (size_t i = 0; i < request->length; i++)
        assert_int_equal(request->output[i], json_integer_value(json_array_get(ids, i)));
    tg_buffer out = {0};
    assert_ok(tg_detokenize(&f->generator->detokenizer, request->output, request->length, &out,
                            &test_error));
    assert_ok(tg_buffer_append(&out, "", 1, &test_error));
    assert_string_equal(out.data, json_string_value(text));
    free(out.data);
}

static void check_first_logits(const fixture *f, size_t index, double tolerance) {
    const json_t *expected = json_object_get(json_array_get(f->cases, index), "first_logits");
    tg_tape *tape = &f->generator->tape;
    sequence s;
    float logits[VOCABULARY];
    const tg_request *request = prepare(f, index, &s);
    tg_translation translation = {7, request->source, request->source_length};
    tg_translator_begin(tape, &f->generator->translator, &translation, 1);
    tg_output(tape, tg_translator_step(tape, &f->generator->translator, &translation, 1), logits);
    assert_ok(tg_tape_finish(tape, &test_error));
    for (size_t c = 0; c < VOCABULARY; c++)
        assert_near(logits[c], json_number_value(json_array_get(expected, c)), tolerance);
}

static const char *const names[] = {"random", "copier"};

static void greedy_output_is_that_of_transformers(void **state) {
    (void)state;
    for (size_t n = 0; n < TG_COUNT(names); n++)
        for (int isa = TG_ISA_PORTABLE; isa <= TG_ISA_AVX512; isa++) {
            fixture f;
            sequence sequences[8];
            open_fixture(&f, names[n], (tg_isa)isa, 2, false, isa != TG_ISA_PORTABLE);
            decode(&f, sequences, 0, json_array_size(f.cases), 0);
            for (size_t i = 0; i < json_array_size(f.cases); i++) {
                check_output(&f, &sequences[i].request, json_array_get(f.cases, i));
                check_first_logits(&f, i, 1e-4);
            }
            close_fixture(&f);
        }
}

static void narrow_arithmetic_stays_close(void **state) {
    (void)state;
    for (int integer = 0; integer < 2; integer++) {
        fixture f;
        open_fixture(&f, "copier", tg_best_isa(), 1, integer, true);
        for (size_t i = 0; i < 4; i++)
            check_first_logits(&f, i, 0.3); /* of logits that span about 15 */
        close_fixture(&f);
    }
}

/* There are more sequences than lanes, so lanes are reused. */
static void a_sample_depends_on_neither_batch_nor_threads(void **state) {
    (void)state;
    enum { COUNT = 400 };
    static sequence together[COUNT];
    fixture many, one;
    tg_isa isa = tg_cpu_multiplies_bytes() ? tg_best_isa() : TG_ISA_PORTABLE;
    open_fixture(&many, "random", isa, 2, true, true);
    open_fixture(&one, "random", isa, 1, true, true);
    decode(&many, together, 0, COUNT, 1);
    for (size_t i = 0; i < COUNT; i += 7) {
        sequence alone;
        decode(&one, &alone, i, 1, 1);
        assert_int_equal(alone.request.length, together[i].request.length);
        assert_memory_equal(alone.output, together[i].output, sizeof alone.output);
    }
    assert_memory_not_equal(together[0].output, together[json_array_size(many.cases)].output,
                            sizeof together->output);
    close_fixture(&many);
    close_fixture(&one);
}

static void draws_follow_the_tempered_softmax(void **state) {
    (void)state;
    enum { COUNT = 3000, CASE = 1 }; /* that case asks for a single token */
    const double temperature = 0.5;
    static sequence sequences[COUNT];
    static tg_request *requests[COUNT];
    fixture f;
    open_fixture(&f, "random", TG_ISA_AVX512, 1, false, true);
    for (size_t i = 0; i < COUNT; i++)
        requests[i] = prepare(&f, CASE + i * json_array_size(f.cases), &sequences[i]);
    assert_ok(tg_decode(f.generator, requests, COUNT, (float)temperature, (tg_progress_range){0},
                        &test_error));
    const json_t *logits = json_object_get(json_array_get(f.cases, CASE), "first_logits");
    double weights[VOCABULARY], drawn[VOCABULARY] = {0}, total = 0;
    for (size_t c = 0; c < VOCABULARY; c++)
        total += weights[c] = exp(json_number_value(json_array_get(logits, c)) / temperature);
    for (size_t i = 0; i < COUNT; i++)
        drawn[requests[i]->ended ? f.generator->translator.config.end_id
                                 : (size_t)*requests[i]->output]++;
    for (size_t c = 0; c < VOCABULARY; c++) {
        double expected = COUNT * weights[c] / total;
        assert_near(drawn[c], expected, 4 * sqrt(expected) + 1);
    }
    close_fixture(&f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(greedy_output_is_that_of_transformers),
        cmocka_unit_test(narrow_arithmetic_stays_close),
        cmocka_unit_test(a_sample_depends_on_neither_batch_nor_threads),
        cmocka_unit_test(draws_follow_the_tempered_softmax),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
