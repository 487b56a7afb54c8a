#include "translate/generator.h"

#include <xxhash.h>

static tg_status load(tg_generator *g, const char *name, const tg_monitor *monitor,
                      tg_error *error) {
    tg_checkpoint *checkpoint = &g->checkpoint;
    tg_translator_config config;
    TG_CHECK(tg_checkpoint_open(name, monitor, checkpoint, error));
    TG_CHECK(tg_translator_config_read(checkpoint->config, name, &config, error));
    TG_CHECK(tg_checkpoint_load(checkpoint, monitor, error));
    TG_CHECK(tg_tokenizer_open(checkpoint->tokenizer_json, name, &g->tokenizer, error));
    TG_CHECK(tg_detokenizer_open(checkpoint->tokenizer_json, name, &g->detokenizer, error));
    if (tg_tokenizer_size(g->tokenizer) > config.vocabulary)
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s: the tokenizer has %zu tokens but the model only %zu; use the "
                       "tokenizer.json that was saved with it",
                       name, tg_tokenizer_size(g->tokenizer), config.vocabulary);
    tg_translator_declare(&g->translator, &config, checkpoint->weights, TG_CACHE_ROWS, &g->weights);
    return tg_device_check(g->tape.device, error);
}

tg_status tg_generator_open(const char *folder_or_hub_id, tg_device *device, bool integer,
                            const tg_monitor *monitor, tg_generator **out, tg_error *error) {
    tg_generator *generator;
    TG_CHECK(TG_NEW(generator, 1, error));
    generator->weights = (tg_parameters){.device = device, .integer = integer};
    generator->tape.device = device;
    tg_status status = load(generator, folder_or_hub_id, monitor, error);
    if (status == TG_OK)
        *out = generator;
    else
        tg_generator_free(generator);
    return status;
}

void tg_generator_free(tg_generator *generator) {
    if (!generator)
        return;
    tg_tape_free(&generator->tape);
    tg_parameters_free(&generator->weights);
    tg_detokenizer_free(&generator->detokenizer);
    tg_tokenizer_free(generator->tokenizer);
    tg_checkpoint_close(&generator->checkpoint);
    free(generator);
}

uint64_t tg_generator_identity(const tg_generator *generator) {
    const tg_checkpoint *checkpoint = &generator->checkpoint;
    uint64_t hash = XXH3_64bits(checkpoint->tokenizer_json.data, checkpoint->tokenizer_json.size);
    const tg_array *array;
    for (size_t i = 0; (array = tg_archive_at(checkpoint->weights, i)); i++)
        hash = XXH3_64bits_withSeed(array->data, tg_array_bytes(array), hash);
    return hash;
}
