/* A run that resumes from a checkpoint which was altered behind its checksum. A checkpoint is tied
 * to its data and release, so it is made here. An input is the method, a line feed, an array's
 * name, a line feed, and the bytes that are XORed into that array. */
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/span.h"
#include "support/fuzz.h"

enum { TEXTS = 16, STEPS_AT_A_TIME = 3, FILES = 2, NAME_BYTES = 64 };

typedef struct {
    const char *method, *paths[FILES];
    tg_text saved[FILES];
} stopped_run;

static stopped_run runs[] = {{"xlgnet", {"xlgnet.checkpoint"}},
                             {"best", {"best.checkpoint", "best.checkpoint.part"}}};
static char victim[NAME_BYTES];
static tg_text mask;

mutator *const mutate = LLVMFuzzerMutate;

archive_opener __real_tg_model_file_open, __wrap_tg_model_file_open;

/* Under the fuzzer a mapped file is a copy on the heap, and can be written. */
tg_status __wrap_tg_model_file_open(const char *path, tg_archive **out, tg_error *error) {
    TG_CHECK(__real_tg_model_file_open(path, out, error));
    const tg_array *array = tg_archive_find(*out, victim);
    for (size_t i = 0; array && i < TG_MIN(mask.size, array->count); i++)
        ((uint8_t *)array->data)[i] ^= (uint8_t)mask.data[i];
    return TG_OK;
}

static bool stop_soon(void *steps, const char *stage, uint64_t done, uint64_t total) {
    (void)total;
    *(int *)steps += done > 0 && strcmp(stage, "training") == 0;
    return *(int *)steps < STEPS_AT_A_TIME;
}

static void train_a_little(const stopped_run *run) {
    const char *const settings[][2] = {
        {"method", run->method}, {"checkpoint", run->paths[0]},
        {"resume", "true"},      {"keep_partial", "true"},
        {"batch_size", "8"},     {"epochs", "3"},
        {"graph_width", "8"},    {"graph_layers", "2"},
        {"precision", "int8"},   {"encoder", FIXTURES "/networks/bert"}};
    tg_options *options;
    require(tg_options_new(&options, NULL) == TG_OK);
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        require(tg_options_set(options, settings[i][0], settings[i][1], NULL) == TG_OK);

    static const char *const topics[] = {"ba be", "de di", "bi bo ba", "do fa de"};
    tg_text texts[TEXTS], labels[TEXTS];
    for (size_t i = 0; i < TEXTS; i++) {
        texts[i] = tg_span(topics[i % 4]);
        labels[i] = tg_span(i % 2 ? "second" : "first");
    }
    tg_dataset *data;
    tg_model *model = NULL;
    int steps = 0;
    require(tg_dataset_new(texts, TEXTS, labels, NULL, NULL, NULL, &data, NULL) == TG_OK);
    if (tg_train(data, data, NULL, options, &(tg_monitor){NULL, stop_soon, &steps}, &model, NULL) ==
        TG_OK)
        use_model(model, sample_texts(), SAMPLE_COUNT);
    tg_model_free(model);
    tg_dataset_free(data);
    tg_options_free(options);
}

static void put_back_checkpoint(stopped_run *run) {
    bool is_new = !run->saved[0].size;
    if (is_new) {
        *victim = '\0';
        train_a_little(run);
    }
    for (size_t i = 0; i < FILES && run->paths[i]; i++) {
        require(!is_new || tg_file_map(run->paths[i], &run->saved[i], NULL) == TG_OK);
        write_file(run->paths[i], run->saved[i]);
    }
}

void fuzz(tg_text input) {
    tg_text method, name;
    if (!tg_take_piece(&input, tg_span("\n"), &method) ||
        !tg_take_piece(&input, tg_span("\n"), &name))
        return;
    stopped_run *run = &runs[tg_starts_with(method, "b")];
    put_back_checkpoint(run);
    snprintf(victim, sizeof victim, "%.*s", (int)name.size, name.data);
    mask = input;
    train_a_little(run);
}
