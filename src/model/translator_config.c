#include "model/translator_config.h"

#include <string.h>

#include "base/memory.h"

/* An integer of config.json. If it is absent, the field keeps its value. */
typedef struct {
    const char *key;
    size_t *field;
    size_t least, most;
} size_key;

static tg_status read_keys(const json_t *json, const char *source, const size_key *keys,
                           size_t count, tg_error *error) {
    for (const size_key *k = keys; k < keys + count; k++) {
        const json_t *value = json_object_get(json, k->key);
        if (value && !json_is_null(value))
            *k->field = json_is_integer(value) ? (size_t)json_integer_value(value) : SIZE_MAX;
        if (*k->field < k->least || *k->field > k->most)
            return tg_fail(error, TG_ERROR_FORMAT, "%s: config.json needs '%s', from %zu to %zu",
                           source, k->key, k->least, k->most);
    }
    return TG_OK;
}

static tg_status read_sizes(const json_t *json, const char *source, tg_translator_config *config,
                            tg_error *error) {
    const size_key first[] = {
        {"num_layers", &config->encoder_layers, 1, TG_MAX_TRANSLATOR_LAYERS},
        {"d_model", &config->width, 1, 1 << 14},
        {"num_heads", &config->heads, 1, 1 << 8},
        {"d_kv", &config->head_width, 1, 1 << 8},
        {"d_ff", &config->inner, 1, 1 << 16},
        {"vocab_size", &config->vocabulary, 2, 1 << 20},
        {"relative_attention_num_buckets", &config->buckets, 4, 1 << 10},
    };
    TG_CHECK(read_keys(json, source, first, TG_COUNT(first), error));
    config->decoder_layers = config->encoder_layers;
    const size_key dependent[] = {
        {"num_decoder_layers", &config->decoder_layers, 1, TG_MAX_TRANSLATOR_LAYERS},
        {"relative_attention_max_distance", &config->reach, config->buckets / 2 + 1, 1 << 14},
        {"decoder_start_token_id", &config->start_id, 0, config->vocabulary - 1},
        {"eos_token_id", &config->end_id, 0, config->vocabulary - 1},
    };
    return read_keys(json, source, dependent, TG_COUNT(dependent), error);
}

tg_status tg_translator_config_read(json_t *json, const char *source, tg_translator_config *out,
                                    tg_error *error) {
    const char *type = "unnamed", *feed_forward = "relu";
    double epsilon = 1e-6;
    int tied = true;
    json_error_t fault;
    if (json_unpack_ex(json, &fault, 0, "{s?s s?s s?F s?b}", "model_type", &type,
                       "feed_forward_proj", &feed_forward, "layer_norm_epsilon", &epsilon,
                       "tie_word_embeddings", &tied) != 0)
        return tg_fail(error, TG_ERROR_FORMAT, "%s: config.json has a value of the wrong type (%s)",
                       source, fault.text);
    if (strcmp(type, "t5") != 0)
        return tg_fail(error, TG_ERROR_UNSUPPORTED,
                       "%s: the architecture '%s' is not supported as a translator; choose a T5 "
                       "model, such as google/flan-t5-base",
                       source, type);
    bool gated = strcmp(feed_forward, "gated-gelu") == 0;
    if (!gated && strcmp(feed_forward, "relu") != 0)
        return tg_fail(error, TG_ERROR_UNSUPPORTED,
                       "%s: the feed-forward block '%s' is not supported, only relu and gated-gelu",
                       source, feed_forward);
    /* transformers 5 calls every T5 tied, and keeps the difference under another key. */
    tied = tied && !json_is_false(json_object_get(json, "scale_decoder_outputs"));
    *out = (tg_translator_config){.buckets = 32,
                                  .reach = 128,
                                  .end_id = 1,
                                  .epsilon = (float)epsilon,
                                  .gated = gated,
                                  .tied = tied};
    return read_sizes(json, source, out, error);
}
