#include "model/encoder.h"

#include <stdio.h>

static bool is_relative(const tg_encoder_config *config) {
    return config->layout == TG_LAYOUT_XLNET;
}

static void declare_layer(tg_encoder *encoder, size_t index, tg_parameters *set,
                          const tg_group *group) {
    const tg_encoder_config *config = &encoder->config;
    tg_encoder_layer *layer = &encoder->layers[index];
    size_t width = config->width;
    bool relative = is_relative(config);
    char name[64];
#define NAMED(part) (snprintf(name, sizeof name, "encoder.%zu.%s", index, part), name)
    layer->qkv = tg_declare_bulk(set, group, NAMED("qkv"), width, 3 * width, !relative);
    if (relative) {
        layer->distance = tg_declare_bulk(set, group, NAMED("distance"), width, width, false);
        tg_parameter_spec biases = {TG_VECTOR, TG_BIAS_ROWS, width, .group = group};
        layer->relative_biases = tg_declare(set, biases, "%s", NAMED("relative_biases"));
    }
    layer->projection = tg_declare_bulk(set, group, NAMED("projection"), width, width, !relative);
    layer->attention_norm =
        tg_declare_norm(set, group, NAMED("attention_norm"), width, config->epsilon);
    layer->up = tg_declare_bulk(set, group, NAMED("up"), width, config->inner, true);
    layer->down = tg_declare_bulk(set, group, NAMED("down"), config->inner, width, true);
    layer->output_norm = tg_declare_norm(set, group, NAMED("output_norm"), width, config->epsilon);
#undef NAMED
}

/* Sequences are given room in steps, so that the products over distances come in few sizes. */
static size_t reach_of(size_t longest) {
    return TG_ROUND_UP(longest, 8);
}

/* R(t) = [sin(t f_c) for each c, cos(t f_c) for each c], f_c = 10000^(-2c / width). */
static tg_matrix make_sinusoids(const tg_encoder_config *config, size_t reach, tg_parameters *set) {
    size_t width = config->width, half = width / 2;
    double limit = config->distance_limit > 0 ? (double)config->distance_limit : INFINITY;
    float *table;
    if (!tg_device_ok(set->device) ||
        TG_NEW(table, 2 * reach * width, &set->device->error) != TG_OK)
        return (tg_matrix){0};
    for (size_t c = 0; c < half; c++) {
        double frequency = pow(10000, -(double)c / (double)half);
        for (size_t row = 0; row < 2 * reach; row++) {
            double angle = fmax(-limit, fmin(limit, (double)reach - 1 - (double)row)) * frequency;
            table[row * width + c] = (float)sin(angle);
            table[row * width + half + c] = (float)cos(angle);
        }
    }
    tg_matrix sinusoids =
        tg_parameters_copy(set, (tg_matrix){table, 2 * reach, width, TG_F32}, set->device->compute);
    free(table);
    return sinusoids;
}

void tg_encoder_declare(tg_encoder *encoder, const tg_encoder_config *config,
                        tg_window_limits limits, tg_parameters *set, const tg_group *group) {
    *encoder = (tg_encoder){.config = *config};
    tg_parameter_spec table = {TG_TABLE, config->vocabulary, config->width, 0, 0.03F, group};
    encoder->tokens = tg_declare(set, table, "encoder.tokens");
    if (is_relative(config)) {
        size_t longest = limits.tokens * TG_MIN(limits.windows, 2);
        encoder->sinusoids = make_sinusoids(config, reach_of(longest), set);
    } else {
        table.rows = config->positions;
        encoder->positions = tg_declare(set, table, "encoder.positions");
        encoder->norm = tg_declare_norm(set, group, "encoder.norm", config->width, config->epsilon);
    }
    if (config->layout == TG_LAYOUT_MPNET) {
        tg_parameter_spec offsets = {TG_VECTOR, config->heads, 2 * config->positions,
                                     .group = group};
        encoder->offsets = tg_declare(set, offsets, "encoder.offsets");
    }
    for (size_t index = 0; index < config->layers; index++)
        declare_layer(encoder, index, set, group);
}

static tg_tensor *embed(tg_tape *tape, const tg_encoder *encoder, const tg_packing *packing,
                        const tg_lists *sequences) {
    const tg_encoder_config *config = &encoder->config;
    const tg_csr *ids = tg_lookup_rows(tape, packing, sequences, config->vocabulary);
    tg_tensor *h = tg_combine(tape, ids, encoder->tokens);
    if (!is_relative(config)) {
        const tg_csr *places = tg_lookup_rows(tape, packing, NULL, config->positions);
        h = tg_layer_norm(tape, h, 0, tg_combine(tape, places, encoder->positions), &encoder->norm);
    }
    return tg_drop(tape, h, config->dropout);
}

/* The sinusoids that this batch needs, with one dropout mask for all layers. */
static tg_tensor *distances(tg_tape *tape, const tg_encoder *encoder, const tg_packing *packing) {
    size_t reach = reach_of(packing->longest), middle = encoder->sinusoids.rows / 2;
    tg_matrix rows = tg_matrix_rows(encoder->sinusoids, middle - reach, 2 * reach);
    return tg_drop(tape, tg_constant(tape, rows), encoder->config.inner_dropout);
}

/* What the layers of one pass share. */
typedef struct {
    const tg_packing *packing;
    const tg_recall *recall;  /* only for XLNet on texts of several windows */
    tg_tensor *sinusoids;     /* only for XLNet */
    const tg_tensor *offsets; /* only for MPNet */
} layout;

static tg_tensor *attention(tg_tape *tape, const tg_encoder_config *config,
                            const tg_encoder_layer *layer, tg_tensor *h, layout rows) {
    tg_tensor *positions = rows.sinusoids ? tg_apply(tape, layer->distance, rows.sinusoids) : NULL;
    tg_tensor *qkv = tg_apply(tape, layer->qkv, h);
    if (rows.recall)
        qkv = tg_combine(tape, rows.recall->extend, qkv);
    h = tg_attend(tape, qkv, rows.recall ? rows.recall->packing : rows.packing, config->heads,
                  config->attention_dropout,
                  (tg_relative_terms){positions, layer->relative_biases, rows.offsets});
    return rows.recall ? tg_combine(tape, rows.recall->own, h) : h;
}

/* `keep`, if given, picks the only rows that are wanted. Nothing after attention mixes rows, so
 * the others stop there. */
static tg_tensor *block(tg_tape *tape, const tg_encoder_config *config,
                        const tg_encoder_layer *layer, tg_tensor *h, layout rows,
                        const tg_csr *keep) {
    tg_tensor *attended = attention(tape, config, layer, h, rows);
    if (keep) {
        attended = tg_combine(tape, keep, attended);
        h = tg_combine(tape, keep, h);
    }
    h = tg_layer_norm(tape, tg_apply(tape, layer->projection, attended), config->projection_dropout,
                      h, &layer->attention_norm);
    tg_tensor *inner = tg_activated_linear(tape, h, layer->up.weight, layer->up.bias,
                                           config->activation, config->inner_dropout);
    return tg_layer_norm(tape, tg_apply(tape, layer->down, inner), config->dropout, h,
                         &layer->output_norm);
}

/* A vector for each window, or with `mix` two. */
static tg_tensor *encode_windows(tg_tape *tape, const tg_encoder *encoder,
                                 const tg_windows *windows, const tg_mix *mix) {
    const tg_encoder_config *config = &encoder->config;
    layout rows = {tg_pack(tape, &windows->sequences, !tg_encoder_in_bytes(encoder)),
                   .offsets = encoder->offsets};
    if (!rows.packing)
        return &tape->empty;
    if (is_relative(config) && tg_windows_count(windows) > windows->texts)
        rows.recall = tg_recall_rows(tape, rows.packing, windows, false);
    if (is_relative(config))
        rows.sinusoids =
            distances(tape, encoder, rows.recall ? rows.recall->packing : rows.packing);
    tg_pooling class_token = is_relative(config) ? TG_POOL_LAST : TG_POOL_FIRST;

    const struct tg_node *mark = tape->newest;
    tg_tensor *h = embed(tape, encoder, rows.packing, &windows->sequences);
    for (size_t index = 0; index < config->layers; index++) {
        if (mix && mix->layer == index) {
            h = tg_combine(tape, tg_mixing_rows(tape, &rows.packing, mix), h);
            rows.recall = rows.recall ? tg_recall_rows(tape, rows.packing, windows, true) : NULL;
        }
        bool prune = index + 1 == config->layers && !config->mean_pooling;
        const tg_csr *keep = prune ? tg_pooling_rows(tape, rows.packing, class_token) : NULL;
        h = tg_tape_sweep(tape, mark, block(tape, config, &encoder->layers[index], h, rows, keep));
    }
    h = tg_drop(tape, h, config->inner_dropout);
    if (config->mean_pooling)
        h = tg_combine(tape, tg_pooling_rows(tape, rows.packing, TG_POOL_MEAN), h);
    if (mix && mix->layer == config->layers) {
        const tg_packing *pooled = tg_pack_pooled(tape, rows.packing->sequences);
        h = tg_combine(tape, pooled ? tg_mixing_rows(tape, &pooled, mix) : NULL, h);
    }
    return h;
}

tg_tensor *tg_encode(tg_tape *tape, const tg_encoder *encoder, const tg_windows *windows,
                     const tg_mix *mix) {
    tg_tensor *vectors = encode_windows(tape, encoder, windows, mix);
    if (tg_windows_count(windows) == windows->texts)
        return vectors;
    return tg_combine(tape, tg_window_means(tape, windows, mix ? 2 : 1), vectors);
}
