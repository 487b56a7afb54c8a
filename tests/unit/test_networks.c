/* Whole networks against PyTorch and transformers: scores, gradients and ten training losses.
 * fixtures/make_networks.py writes the cases.
 *
 *   test_networks [DEVICE [FOLDER_OF_CASES]] */
#include "support/check.h"

#include "method/neural/setup.h"
#include "model/encoder_import.h"
#include "model/stored_weights.h"
#include "nn/adam.h"
#include "store/safetensors.h"
#include "support/devices.h"
#include "support/reference.h"

enum { CLASSES = 3, MOST_TEXTS = 32, PATH_BYTES = 1024 };

static const char *device_name = "cpu", *cases = FIXTURES "/networks";

typedef struct {
    char folder[PATH_BYTES];
    json_t *problem, *expected;
    tg_archive *arrays, *model;
    tg_text texts[MOST_TEXTS];
    size_t label_start[MOST_TEXTS];
    int32_t label_ids[2 * MOST_TEXTS];
    tg_options options;
    tg_task task;
    tg_trainer trainer;
    double tolerance;
} fixture;

static size_t read_texts(const json_t *list, tg_text *texts) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *text = json_array_get(list, i);
        texts[i] = (tg_text){json_string_value(text), json_string_length(text)};
    }
    return json_array_size(list);
}

static double number_at(const json_t *object, const char *key, size_t index) {
    const json_t *number = json_array_get(json_object_get(object, key), index);
    assert_true(json_is_number(number));
    return json_number_value(number);
}

static void read_task(fixture *f, const char *precision) {
    const char *name;
    json_t *value;
    tg_options_init(&f->options);
    assert_ok(tg_options_set(&f->options, "encoder", f->folder, &test_error));
    assert_ok(tg_options_set(&f->options, "precision", precision, &test_error));
    assert_ok(tg_options_set(&f->options, "max_windows", "1", &test_error));
    assert_ok(tg_options_set(&f->options, "device", device_name, &test_error));
    json_object_foreach(json_object_get(f->expected, "settings"), name, value) {
        assert_ok(tg_options_set(&f->options, name, json_string_value(value), &test_error));
    }
    const json_t *labels = json_object_get(f->problem, "labels");
    size_t train = json_array_size(labels), at = 0;
    for (size_t i = 0; i < train; i++) {
        const json_t *list = json_array_get(labels, i);
        for (size_t k = 0; k < (f->options.multi_label ? json_array_size(list) : 1); k++)
            f->label_ids[at++] = (int32_t)json_integer_value(json_array_get(list, k));
        f->label_start[i + 1] = at;
    }
    f->task = (tg_task){
        .texts = f->texts,
        .train_count = train,
        .unlabeled_count = read_texts(json_object_get(f->problem, "texts"), f->texts) - train,
        .labels = {train, f->label_start, f->label_ids},
        .classes = CLASSES,
        .multi_label = f->options.multi_label,
        .options = &f->options,
        .threads = 2,
    };
}

/* The checkpoint gives the encoder's weights; the fixture gives the others. */
static void set_starting_weights(fixture *f) {
    tg_device *device = f->trainer.tape.device;
    for (tg_parameter *p = f->trainer.network.parameters.first; p; p = p->next) {
        char name[PATH_BYTES];
        const tg_array *start;
        if (p->spec.role == TG_STATE || strncmp(p->name, "encoder.", 8) == 0)
            continue;
        snprintf(name, sizeof name, "start.%s", p->name);
        assert_ok(tg_archive_require(f->arrays, name, TG_F32, p->spec.rows, p->spec.cols, &start,
                                     &test_error));
        device->kernels.upload(device, p->master.data, start->data, tg_matrix_bytes(p->master));
        device->kernels.blend(device, p->tensor.value, 1, p->master, 0, (tg_matrix){0});
    }
}

static fixture *open_fixture(const char *name, const char *precision) {
    fixture *f = calloc(1, sizeof *f);
    char path[2 * PATH_BYTES];
    snprintf(f->folder, sizeof f->folder, "%s/%s", cases, name);
    snprintf(path, sizeof path, "%s/problem.json", cases);
    f->problem = json_load_file(path, 0, NULL);
    snprintf(path, sizeof path, "%s/case.json", f->folder);
    f->expected = json_load_file(path, 0, NULL);
    snprintf(path, sizeof path, "%s/expected.safetensors", f->folder);
    assert_ok(tg_safetensors_open(path, &f->arrays, &test_error));
    read_task(f, precision);
    assert_ok(tg_archive_new("model", &f->model, &test_error));
    assert_ok(tg_trainer_open(&f->trainer, &f->task, f->model, &test_error));
    f->tolerance = tg_is(precision, "f32") ? 1e-4 : tg_is(precision, "bf16") ? 0.1 : 0.2;
    set_starting_weights(f);
    size_t cut = 0;
    if (tg_has_encoder(&f->trainer.network))
        assert_ok(tg_fill_bank(&f->trainer, 0, f->trainer.document_count, NULL, &cut, &test_error));
    return f;
}

static void close_fixture(fixture *f) {
    tg_trainer_close(&f->trainer);
    tg_archive_free(f->model);
    tg_archive_free(f->arrays);
    json_decref(f->problem);
    json_decref(f->expected);
    free(f);
}

static void check_unseen_scores(fixture *f, const char *key) {
    tg_text texts[MOST_TEXTS];
    float logits[MOST_TEXTS * CLASSES], known[MOST_TEXTS];
    size_t count = read_texts(json_object_get(f->problem, "unseen"), texts);
    assert_ok(tg_refresh_word_states(&f->trainer, &test_error));
    assert_ok(tg_network_score(&f->trainer.tape, &f->trainer.network, texts, count,
                               (tg_scores){logits, known}, &test_error));
    for (size_t i = 0; i < count * CLASSES; i++)
        assert_near(logits[i], number_at(f->expected, key, i), f->tolerance);
}

/* Each array's error is measured against its own size, with a floor for those that are zero. */
static void check_gradients(fixture *f) {
    const tg_network *network = &f->trainer.network;
    tg_archive *encoder;
    assert_ok(tg_archive_new("gradients", &encoder, &test_error));
    if (tg_has_encoder(network))
        assert_ok(tg_encoder_import(&network->blueprint.encoder, f->arrays, encoder, &test_error));
    for (const tg_parameter *p = network->parameters.first; p; p = p->next) {
        const tg_array *expected;
        if (p->spec.role == TG_STATE)
            continue;
        assert_ok(tg_archive_require(tg_archive_find(encoder, p->name) ? encoder : f->arrays,
                                     p->name, TG_F32, p->spec.rows, p->spec.cols, &expected,
                                     &test_error));
        const float *wanted = expected->data;
        tg_matrix gradient = host_copy(f->trainer.tape.device, p->tensor.gradient);
        double size = 1e-6, miss = 0;
        for (size_t i = 0; i < expected->count; i++) {
            size += (double)wanted[i] * wanted[i];
            miss += pow(matrix_get(gradient, i) - wanted[i], 2);
        }
        free(gradient.data);
        if (!(sqrt(miss / size) <= 2 * f->tolerance))
            fail_msg("the gradient of %s is off by %g", p->name, sqrt(miss / size));
    }
    tg_archive_free(encoder);
}

static void take_step(fixture *f, const json_t *step) {
    size_t ids[MOST_TEXTS], count = json_array_size(json_object_get(step, "ids"));
    const json_t *streams =
        tg_has_encoder(&f->trainer.network) ? json_object_get(step, "streams") : NULL;
    tg_text texts[MOST_TEXTS];
    tg_mix mix = {(size_t)json_integer_value(json_object_get(step, "layer"))};
    for (size_t k = 0; streams && k < TG_STREAMS; k++)
        mix.weights[k] = (float)number_at(step, "weights", k);
    for (size_t i = 0; i < count; i++) {
        ids[i] = (size_t)number_at(step, "ids", i);
        if (streams)
            read_texts(json_array_get(streams, i), texts + i * TG_STREAMS);
        else
            texts[i] = f->texts[ids[i]];
    }
    assert_ok(tg_train_step(&f->trainer, ids, count, texts, streams ? &mix : NULL, &test_error));
}

static void check_training(const char *name, const char *precision) {
    fixture *f = open_fixture(name, precision);
    const json_t *steps = json_object_get(f->problem, "steps");
    assert_int_equal(json_array_size(steps), 10);
    check_unseen_scores(f, "before");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        if (i == 5)
            assert_ok(tg_refresh_word_states(&f->trainer, &test_error));
        take_step(f, json_array_get(steps, i));
        if (i == 0)
            check_gradients(f);
        double loss;
        assert_ok(tg_adam_update(&f->trainer.tape, &f->trainer.network.parameters, 1,
                                 (float)f->options.clip, &loss, &test_error));
        assert_near(loss, number_at(f->expected, "losses", i), f->tolerance);
    }
    check_unseen_scores(f, "after");
    close_fixture(f);
}

static void matches_pytorch(void **name) {
    check_training(*name, "f32");
    check_training(*name, "bf16");
    check_training(*name, "int8");
}

static void attaching_a_document_equals_running_the_whole_graph(void **state) {
    (void)state;
    fixture *f = open_fixture("xlgnet_cached", "f32");
    tg_trainer *t = &f->trainer;
    size_t count = t->document_count, nodes = t->graph.adjacency.rows;
    tg_word_rows words = {0};
    assert_ok(tg_refresh_word_states(t, &test_error));
    assert_ok(
        tg_read_words(&t->network.blueprint, t->documents, count, 1, &words, NULL, &test_error));
    tg_tensor *bank = tg_constant(&t->tape, t->bank);
    tg_matrix attached =
        tg_attached_states(&t->tape, &t->network, &(tg_network_batch){&words, 0, count, bank})
            ->value;
    tg_matrix whole =
        tg_graph_states(&t->tape, &t->network.graph, &(tg_neighbours){&t->graph.adjacency},
                        tg_slice(&t->tape, bank, 0, nodes))
            ->value;
    attached = host_copy(t->tape.device, attached);
    whole = host_copy(t->tape.device, whole);
    float largest = 0;
    for (size_t i = 0; i < tg_matrix_count(attached); i++) {
        assert_near(((float *)attached.data)[i], ((float *)whole.data)[i], 3e-6);
        largest = fmaxf(largest, ((float *)whole.data)[i]);
    }
    assert_true(largest > 0.1);
    free(attached.data);
    free(whole.data);
    assert_ok(tg_tape_finish(&t->tape, &test_error));
    tg_word_rows_free(&words);
    close_fixture(f);
}

/* Counts the calls that make the host wait for a GPU. */
static tg_kernels uncounted;
static size_t waits;

static void *counted_allocate(tg_device *device, size_t bytes) {
    waits++;
    return uncounted.allocate(device, bytes);
}

static void counted_download(tg_device *device, void *host, const void *memory, size_t bytes) {
    waits++;
    uncounted.download(device, host, memory, bytes);
}

static void a_step_waits_for_the_device_once(void **state) {
    (void)state;
    const char *names[] = {"xlgnet_whole", "xlgnet_cached"};
    for (size_t n = 0; n < TG_COUNT(names); n++) {
        fixture *f = open_fixture(names[n], "bf16");
        tg_trainer *t = &f->trainer;
        tg_kernels *kernels = &t->tape.device->kernels;
        uncounted = *kernels;
        kernels->allocate = counted_allocate;
        kernels->download = counted_download;
        for (size_t i = 0; i < 3; i++) {
            double loss;
            waits = 0;
            assert_ok(tg_refresh_word_states(t, &test_error));
            take_step(f, json_array_get(json_object_get(f->problem, "steps"), i));
            assert_ok(tg_adam_update(&t->tape, &t->network.parameters, 1, 1, &loss, &test_error));
            if (i > 0) /* the first makes room */
                assert_int_equal(waits, 1);
        }
        close_fixture(f);
    }
}

static void settings_that_disagree_with_the_weights_are_refused(void **state) {
    (void)state;
    const tg_family *family = tg_find_method("xlgnet")->family;
    fixture *f = open_fixture("xlgnet_cached", "f32");
    void *model;
    assert_ok(tg_store_weights(&f->trainer.network.parameters, f->model, &test_error));
    assert_ok(family->open(f->model, &(tg_opening){"cpu", CLASSES}, &model, &test_error));
    family->close(model);
    assert_ok(tg_archive_set_text(f->model, "network.graph_width", "4096", &test_error));
    assert_fails(family->open(f->model, &(tg_opening){"cpu", CLASSES}, &model, &test_error),
                 TG_ERROR_FORMAT, "weights 'graph.input.weight'; train the model again");
    close_fixture(f);
}

#define CASE(name) \
    { name, matches_pytorch, NULL, NULL, name }

int main(int argc, char **argv) {
    if (argc > 1)
        device_name = argv[1];
    if (argc > 2)
        cases = argv[2];
    const struct CMUnitTest tests[] = {
        CASE("bert"),
        CASE("minilm"),
        CASE("distilbert"),
        CASE("mpnet"),
        CASE("roberta"),
        CASE("xlm_roberta"),
        CASE("xlnet"),
        CASE("xlgnet_whole"),
        CASE("xlgnet_cached"),
        CASE("multi_label"),
        CASE("bertgcn"),
        CASE("textgcn"),
        cmocka_unit_test(attaching_a_document_equals_running_the_whole_graph),
        cmocka_unit_test(a_step_waits_for_the_device_once),
        cmocka_unit_test(settings_that_disagree_with_the_weights_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
