#include "model/encoder_config.h"

#include "base/memory.h"

/* What a family calls each value. */
typedef struct {
    const char *layers, *width, *heads, *inner, *activation, *dropout, *attention_dropout;
} key_names;

static const key_names bert_keys = {
    "num_hidden_layers", "hidden_size",         "num_attention_heads",         "intermediate_size",
    "hidden_act",        "hidden_dropout_prob", "attention_probs_dropout_prob"};
static const key_names distilbert_keys = {"n_layers",   "dim",     "n_heads",          "hidden_dim",
                                          "activation", "dropout", "attention_dropout"};
static const key_names xlnet_keys = {"n_layer",       "d_model", "n_head", "d_inner",
                                     "ff_activation", "dropout", "dropout"};

typedef struct {
    const char *model_type;
    const key_names *keys;
    tg_encoder_layout layout;
    bool positions_follow_padding; /* they count from pad_token_id + 1 */
} family;

static const family families[] = {
    {"bert", &bert_keys, TG_LAYOUT_BERT, false},
    {"roberta", &bert_keys, TG_LAYOUT_BERT, true},
    {"xlm-roberta", &bert_keys, TG_LAYOUT_BERT, true},
    {"distilbert", &distilbert_keys, TG_LAYOUT_DISTILBERT, false},
    {"mpnet", &bert_keys, TG_LAYOUT_MPNET, true},
    {"xlnet", &xlnet_keys, TG_LAYOUT_XLNET, false},
};

typedef struct {
    const json_t *json;
    const char *source;
    tg_error *error;
} reader;

static tg_status read_size(reader in, const char *key, size_t most, size_t *out) {
    json_int_t value = json_integer_value(json_object_get(in.json, key));
    if (value < 1 || (size_t)value > most)
        return tg_fail(in.error, TG_ERROR_FORMAT, "%s: config.json needs '%s', from 1 to %zu",
                       in.source, key, most);
    *out = (size_t)value;
    return TG_OK;
}

static tg_status read_fraction(reader in, const char *key, double fallback, float *out) {
    const json_t *value = json_object_get(in.json, key);
    *out = (float)(json_is_number(value) ? json_number_value(value) : fallback);
    if (*out < 0 || *out >= 1)
        return tg_fail(in.error, TG_ERROR_FORMAT,
                       "%s: '%s' in config.json must be from 0 to below 1", in.source, key);
    return TG_OK;
}

static const char *text_or(reader in, const char *key, const char *fallback) {
    const char *text = json_string_value(json_object_get(in.json, key));
    return text ? text : fallback;
}

/* Refuses the variants whose forward pass differs from the one implemented. */
static tg_status check_variant(reader in) {
    static const char *const required[][2] = {{"position_embedding_type", "absolute"},
                                              {"attn_type", "bi"}};
    static const char *const refused[] = {"is_decoder", "bi_data"};
    const char *key = NULL;
    for (size_t i = 0; i < TG_COUNT(required); i++)
        if (strcmp(text_or(in, required[i][0], required[i][1]), required[i][1]) != 0)
            key = required[i][0];
    for (size_t i = 0; i < TG_COUNT(refused); i++)
        if (json_is_true(json_object_get(in.json, refused[i])))
            key = refused[i];
    if (key)
        return tg_fail(in.error, TG_ERROR_UNSUPPORTED,
                       "%s: this value of '%s' is not supported; choose another encoder", in.source,
                       key);
    return TG_OK;
}

static tg_status read_activation(reader in, const char *key, tg_activation *out) {
    const char *name = text_or(in, key, "gelu");
    *out = strcmp(name, "relu") == 0 ? TG_RELU : TG_GELU;
    if (*out == TG_GELU && strcmp(name, "gelu") != 0)
        return tg_fail(in.error, TG_ERROR_UNSUPPORTED,
                       "%s: the activation '%s' is not supported, only gelu and relu", in.source,
                       name);
    return TG_OK;
}

static tg_status read_positions(reader in, const family *kind, tg_encoder_config *config) {
    if (kind->layout == TG_LAYOUT_XLNET) {
        config->distance_limit = json_integer_value(json_object_get(in.json, "clamp_len"));
        return TG_OK;
    }
    const json_t *padding = json_object_get(in.json, "pad_token_id");
    if (kind->positions_follow_padding)
        config->first_position =
            (json_is_integer(padding) ? (size_t)json_integer_value(padding) : 1) + 1;
    size_t rows;
    TG_CHECK(read_size(in, "max_position_embeddings", 1 << 20, &rows));
    if (config->first_position >= rows)
        return tg_fail(in.error, TG_ERROR_FORMAT, "%s: config.json leaves no positions", in.source);
    config->positions = rows - config->first_position;
    return TG_OK;
}

tg_status tg_encoder_config_read(const json_t *json, const char *source, tg_encoder_config *out,
                                 tg_error *error) {
    reader in = {json, source, error};
    const char *type = text_or(in, "model_type", "unnamed");
    const family *kind = families;
    while (kind < families + TG_COUNT(families) && strcmp(kind->model_type, type) != 0)
        kind++;
    if (kind == families + TG_COUNT(families))
        return tg_fail(error, TG_ERROR_UNSUPPORTED,
                       "%s: the architecture '%s' is not supported; choose an XLNet, BERT, "
                       "DistilBERT, RoBERTa, XLM-R or MPNet encoder",
                       source, type);
    const key_names *keys = kind->keys;
    tg_encoder_config config = {.layout = kind->layout};
    TG_CHECK(check_variant(in));
    TG_CHECK(read_size(in, keys->layers, TG_MAX_ENCODER_LAYERS, &config.layers));
    TG_CHECK(read_size(in, keys->width, 1 << 14, &config.width));
    TG_CHECK(read_size(in, keys->heads, config.width, &config.heads));
    TG_CHECK(read_size(in, keys->inner, 1 << 16, &config.inner));
    TG_CHECK(read_size(in, "vocab_size", 1 << 22, &config.vocabulary));
    if (config.width % config.heads || config.width % 2)
        return tg_fail(error, TG_ERROR_FORMAT, "%s: a width of %zu does not suit %zu heads", source,
                       config.width, config.heads);
    TG_CHECK(read_positions(in, kind, &config));
    TG_CHECK(read_activation(in, keys->activation, &config.activation));
    TG_CHECK(read_fraction(in, "layer_norm_eps", 1e-12, &config.epsilon));
    TG_CHECK(read_fraction(in, keys->dropout, 0.1, &config.dropout));
    TG_CHECK(read_fraction(in, keys->attention_dropout, 0.1, &config.attention_dropout));
    config.projection_dropout = kind->layout == TG_LAYOUT_DISTILBERT ? 0 : config.dropout;
    config.inner_dropout = kind->layout == TG_LAYOUT_XLNET ? config.dropout : 0;
    *out = config;
    return TG_OK;
}
