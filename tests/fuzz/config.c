/* A checkpoint's config.json, beside the weights and tokenizer of the architecture that it names.
 * An encoder is then trained, and a translator translates. */
#include <jansson.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/span.h"
#include "support/fuzz.h"

mutator *const mutate = mutate_json;

static const char *const sources[][2] = {
    {"t5", "translators/copier"}, {"distilbert", "networks/distilbert"},
    {"xlnet", "networks/xlnet"},  {"roberta", "networks/roberta"},
    {"mpnet", "networks/mpnet"},  {"bert", "networks/bert"},
};

static size_t choose_source(tg_text config) {
    json_t *json = json_loadb(config.data, config.size, 0, NULL);
    const char *type = json_string_value(json_object_get(json, "model_type"));
    size_t at = 0;
    while (at + 1 < TG_COUNT(sources) && !(type && strstr(type, sources[at][0])))
        at++;
    json_decref(json);
    return at;
}

static void make_folder(const char *folder, const char *source, tg_text config) {
    static const char *const files[] = {"tokenizer.json", "model.safetensors", "pytorch_model.bin"};
    char path[64], original[sizeof FIXTURES + 64];
    bool created = mkdir(folder, 0700) == 0;
    for (size_t i = 0; created && i < TG_COUNT(files); i++) {
        snprintf(path, sizeof path, "%s/%s", folder, files[i]);
        snprintf(original, sizeof original, FIXTURES "/%s/%s", source, files[i]);
        require(symlink(original, path) == 0);
    }
    snprintf(path, sizeof path, "%s/config.json", folder);
    write_file(path, config);
}

void fuzz(tg_text input) {
    const char *const *source = sources[choose_source(input)], *folder = source[0];
    make_folder(folder, source[1], input);
    const char *const settings[][2] = {{"method", "encoder"}, {"encoder", folder},
                                       {"epochs", "1"},       {"probe_epochs", "0"},
                                       {"precision", "f32"},  {"translator", folder}};
    const tg_text texts[] = {tg_span("ba be"), tg_span("de")};
    tg_options *options;
    tg_dataset *data;
    tg_model *model = NULL;
    require(tg_options_new(&options, NULL) == TG_OK);
    for (size_t i = 0; i < TG_COUNT(settings); i++)
        require(tg_options_set(options, settings[i][0], settings[i][1], NULL) == TG_OK);
    require(tg_dataset_new(texts, TG_COUNT(texts), texts, NULL, NULL, NULL, &data, NULL) == TG_OK);
    tg_dataset_augment(data, NULL, options, NULL, NULL);
    if (tg_train(data, NULL, NULL, options, NULL, &model, NULL) == TG_OK)
        use_model(model, sample_texts(), SAMPLE_COUNT);
    tg_model_free(model);
    tg_dataset_free(data);
    tg_options_free(options);
}
