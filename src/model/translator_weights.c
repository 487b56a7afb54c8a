/* T5's weights are used as its checkpoint names and lays them out. */
#include <math.h>
#include <stdio.h>

#include "model/translator.h"

enum { NAME_BYTES = 64 };

typedef struct {
    const tg_translator_config *config;
    const tg_archive *checkpoint;
    tg_parameters *set;
} loader;

/* A tg_lookup that also takes a vector, as one row. */
static tg_stored find_weights(const void *checkpoint, const char *name) {
    const tg_array *array = tg_archive_find(checkpoint, name);
    if (!array || array->rank < 1 || array->rank > 2 ||
        (array->type != TG_F32 && array->type != TG_BF16))
        return (tg_stored){0};
    size_t rows = array->rank == 2 ? array->shape[0] : 1;
    return (tg_stored){{(void *)array->data, rows, array->shape[array->rank - 1], array->type}};
}

static bool has_weights(const loader *in, const char *name, size_t rows, size_t cols) {
    tg_matrix found = find_weights(in->checkpoint, name).values;
    if (!found.data || found.rows != rows || found.cols != cols)
        tg_device_fail(in->set->device, TG_ERROR_FORMAT,
                       "%s: there are no %zu x %zu weights '%s' in float32 or bfloat16; name a "
                       "whole T5 model that transformers' save_pretrained wrote",
                       tg_archive_source(in->checkpoint), rows, cols, name);
    return tg_device_ok(in->set->device);
}

static tg_tensor *declare(const loader *in, tg_role role, size_t rows, size_t cols,
                          const char *path, const char *part) {
    char name[2 * NAME_BYTES];
    snprintf(name, sizeof name, "%s%s.weight", path, part);
    if (!has_weights(in, name, rows, cols))
        return &in->set->empty;
    return tg_declare(in->set, (tg_parameter_spec){role, rows, cols}, "%s", name);
}

static tg_tensor *declare_gain(const loader *in, const char *path, const char *part) {
    return declare(in, TG_VECTOR, 1, in->config->width, path, part);
}

static tg_translator_attention declare_attention(const loader *in, const char *block,
                                                 const char *kind) {
    size_t width = in->config->width, heads_width = in->config->heads * in->config->head_width;
    char path[NAME_BYTES];
    snprintf(path, sizeof path, "%s%s.", block, kind);
    tg_translator_attention attention = {declare_gain(in, block, "layer_norm")};
    attention.query = declare(in, TG_BULK, heads_width, width, path, "q");
    attention.key = declare(in, TG_BULK, heads_width, width, path, "k");
    attention.value = declare(in, TG_BULK, heads_width, width, path, "v");
    attention.projection = declare(in, TG_BULK, width, heads_width, path, "o");
    return attention;
}

static tg_translator_layer declare_layer(const loader *in, bool is_decoder, size_t index) {
    size_t width = in->config->width, inner = in->config->inner;
    bool gated = in->config->gated;
    char block[NAME_BYTES * 2 / 3];
#define BLOCK(number) \
    (snprintf(block, sizeof block, "%s.block.%d.layer.%d.", is_decoder ? "decoder" : "encoder", \
              (int)index, number), \
     block)
    tg_translator_layer layer = {declare_attention(in, BLOCK(0), "SelfAttention")};
    if (is_decoder)
        layer.cross = declare_attention(in, BLOCK(1), "EncDecAttention");
    layer.gain = declare_gain(in, BLOCK(1 + is_decoder), "layer_norm");
#undef BLOCK
    if (gated)
        layer.gate = declare(in, TG_BULK, inner, width, block, "DenseReluDense.wi_0");
    layer.up = declare(in, TG_BULK, inner, width, block,
                       gated ? "DenseReluDense.wi_1" : "DenseReluDense.wi");
    layer.down = declare(in, TG_BULK, width, inner, block, "DenseReluDense.wo");
    return layer;
}

/* Half of the buckets hold one distance each, and the rest widen geometrically up to `reach`. The
 * arithmetic is f32 as in transformers, since some distances fall on a bucket's very edge. */
static size_t bucket_of(size_t distance, size_t buckets, size_t reach) {
    size_t exact = buckets / 2;
    if (distance < exact)
        return distance;
    float share = logf((float)distance / (float)exact) / (float)log((double)reach / (double)exact);
    return TG_MIN(exact + (size_t)(share * (float)(buckets - exact)), buckets - 1);
}

/* Spells the buckets out, a row for each distance. The encoder gives half of them to the keys that
 * follow the query; the decoder sees none of those. */
static tg_matrix declare_biases(const loader *in, bool is_decoder) {
    size_t heads = in->config->heads, buckets = in->config->buckets, reach = in->config->reach;
    size_t rows = 2 * reach + 1, each_way = is_decoder ? buckets : buckets / 2;
    char name[2 * NAME_BYTES];
    snprintf(name, sizeof name, "%s.block.0.layer.0.SelfAttention.relative_attention_bias.weight",
             is_decoder ? "decoder" : "encoder");
    float *table;
    if (!has_weights(in, name, buckets, heads) ||
        TG_NEW(table, (rows + buckets) * heads, &in->set->device->error) != TG_OK)
        return (tg_matrix){0};
    float *stored = table + rows * heads;
    tg_array_to_floats(tg_archive_find(in->checkpoint, name), stored);
    for (size_t row = 0; row < (is_decoder ? reach + 1 : rows); row++) {
        size_t bucket = row <= reach ? bucket_of(reach - row, each_way, reach)
                                     : each_way + bucket_of(row - reach, each_way, reach);
        memcpy(table + row * heads, stored + bucket * heads, heads * sizeof *table);
    }
    tg_matrix biases = tg_parameters_copy(in->set, (tg_matrix){table, rows, heads, TG_F32}, TG_F32);
    free(table);
    return biases;
}

static void declare_stack(const loader *in, bool is_decoder, tg_translator_stack *stack) {
    size_t layers = is_decoder ? in->config->decoder_layers : in->config->encoder_layers;
    for (size_t index = 0; index < layers; index++)
        stack->layers[index] = declare_layer(in, is_decoder, index);
    stack->biases = declare_biases(in, is_decoder);
    stack->gain = declare_gain(in, is_decoder ? "decoder." : "encoder.", "final_layer_norm");
}

void tg_translator_declare(tg_translator *translator, const tg_translator_config *config,
                           const tg_archive *checkpoint, size_t cache_rows, tg_parameters *set) {
    loader in = {config, checkpoint, set};
    set->lookup = find_weights;
    set->source = checkpoint;
    translator->config = *config;
    translator->tokens = declare(&in, TG_TABLE, config->vocabulary, config->width, "", "shared");
    declare_stack(&in, false, &translator->encoder);
    declare_stack(&in, true, &translator->decoder);
    translator->output = declare(
        &in, TG_BULK, config->vocabulary, config->width, "",
        tg_archive_find(checkpoint, "lm_head.weight") || !config->tied ? "lm_head" : "shared");
    size_t heads_width = config->heads * config->head_width;
    for (size_t index = 0; index < config->decoder_layers; index++) {
        tg_memory *cache = &translator->cache[index];
        cache->keys = tg_parameters_hold(set, cache_rows, heads_width, set->device->compute);
        cache->values = tg_parameters_hold(set, cache_rows, heads_width, set->device->compute);
    }
}
