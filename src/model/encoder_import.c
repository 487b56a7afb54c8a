#include "model/encoder_import.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "model/buckets.h"

enum { NAME_BYTES = 160, MOST_PARTS = 4 };
typedef enum { ONE, WIDTH, THREE_WIDTHS, INNER, VOCABULARY, BIAS_ROWS } extent;

/* One of our arrays: the checkpoint's `parts`, end to end. */
typedef struct {
    const char *name;
    extent rows, cols;
    const char *parts[MOST_PARTS];
    bool transposed; /* the parts are square, and stored [in, out] */
} recipe;

/* clang-format off */
#define DENSE(name, rows, cols, part) \
    {name ".weight", rows, cols, {part ".weight"}}, {name ".bias", ONE, rows, {part ".bias"}}
#define NORM(name, part) \
    {name ".gain", ONE, WIDTH, {part ".weight"}}, {name ".bias", ONE, WIDTH, {part ".bias"}}
#define QKV(q, k, v) \
    {"qkv.weight", THREE_WIDTHS, WIDTH, {q ".weight", k ".weight", v ".weight"}}, \
    {"qkv.bias", ONE, THREE_WIDTHS, {q ".bias", k ".bias", v ".bias"}}
/* clang-format on */

static const recipe bert_embeddings[] = {
    {"tokens", VOCABULARY, WIDTH, {"embeddings.word_embeddings.weight"}},
    NORM("norm", "embeddings.LayerNorm"),
    {0},
};

static const recipe bert_layer[] = {
    QKV("attention.self.query", "attention.self.key", "attention.self.value"),
    DENSE("projection", WIDTH, WIDTH, "attention.output.dense"),
    NORM("attention_norm", "attention.output.LayerNorm"),
    DENSE("up", INNER, WIDTH, "intermediate.dense"),
    DENSE("down", WIDTH, INNER, "output.dense"),
    NORM("output_norm", "output.LayerNorm"),
    {0},
};

static const recipe distilbert_layer[] = {
    QKV("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    DENSE("projection", WIDTH, WIDTH, "attention.out_lin"),
    NORM("attention_norm", "sa_layer_norm"),
    DENSE("up", INNER, WIDTH, "ffn.lin1"),
    DENSE("down", WIDTH, INNER, "ffn.lin2"),
    NORM("output_norm", "output_layer_norm"),
    {0},
};

static const recipe mpnet_layer[] = {
    QKV("attention.attn.q", "attention.attn.k", "attention.attn.v"),
    DENSE("projection", WIDTH, WIDTH, "attention.attn.o"),
    NORM("attention_norm", "attention.LayerNorm"),
    DENSE("up", INNER, WIDTH, "intermediate.dense"),
    DENSE("down", WIDTH, INNER, "output.dense"),
    NORM("output_norm", "output.LayerNorm"),
    {0},
};

static const recipe xlnet_embeddings[] = {
    {"tokens", VOCABULARY, WIDTH, {"word_embedding.weight"}},
    {0},
};

static const recipe xlnet_layer[] = {
    {"qkv.weight", THREE_WIDTHS, WIDTH, {"rel_attn.q", "rel_attn.k", "rel_attn.v"}, true},
    {"distance.weight", WIDTH, WIDTH, {"rel_attn.r"}, true},
    {"relative_biases",
     BIAS_ROWS,
     WIDTH,
     {"rel_attn.r_w_bias", "rel_attn.r_r_bias", "rel_attn.r_s_bias", "rel_attn.seg_embed"}},
    {"projection.weight", WIDTH, WIDTH, {"rel_attn.o"}},
    NORM("attention_norm", "rel_attn.layer_norm"),
    DENSE("up", INNER, WIDTH, "ff.layer_1"),
    DENSE("down", WIDTH, INNER, "ff.layer_2"),
    NORM("output_norm", "ff.layer_norm"),
    {0},
};

static const struct {
    const recipe *embeddings, *layer;
    const char *layer_path;
} layouts[] = {
    [TG_LAYOUT_BERT] = {bert_embeddings, bert_layer, "encoder.layer"},
    [TG_LAYOUT_DISTILBERT] = {bert_embeddings, distilbert_layer, "transformer.layer"},
    [TG_LAYOUT_MPNET] = {bert_embeddings, mpnet_layer, "encoder.layer"},
    [TG_LAYOUT_XLNET] = {xlnet_embeddings, xlnet_layer, "layer"},
};

typedef struct {
    const tg_encoder_config *config;
    const tg_archive *checkpoint;
    tg_archive *out;
    tg_error *error;
} importer;

static size_t measure(const tg_encoder_config *config, extent which) {
    return (
        size_t[]){1,           config->width, 3 * config->width, config->inner, config->vocabulary,
                  TG_BIAS_ROWS}[which];
}

/* A checkpoint with a task head puts the encoder under its family's name, and early BERT files
 * call a norm's weight and bias gamma and beta. */
static tg_status find(const importer *in, const char *path, const char *part,
                      const tg_array **out) {
    static const char *const prefixes[] = {"",       "bert.",       "roberta.", "distilbert.",
                                           "mpnet.", "transformer."};
    const char *norm = strstr(part, "LayerNorm.");
    int stem = (int)(norm ? (size_t)(norm - part) + strlen("LayerNorm.") : strlen(part));
    const char *early_ending = !norm ? "" : part[stem] == 'w' ? "gamma" : "beta";
    for (size_t i = 0; i < 2 * TG_COUNT(prefixes); i++) {
        char name[2 * NAME_BYTES];
        snprintf(name, sizeof name, "%s%s%.*s%s", prefixes[i / 2], path, stem, part,
                 i % 2 ? early_ending : part + stem);
        if ((*out = tg_archive_find(in->checkpoint, name)))
            return TG_OK;
    }
    return tg_fail(in->error, TG_ERROR_FORMAT, "%s: the weights '%s%s' are missing",
                   tg_archive_source(in->checkpoint), path, part);
}

static tg_status misfit(const importer *in, const tg_array *array) {
    return tg_fail(in->error, TG_ERROR_FORMAT,
                   "%s: the weights '%s' do not have the size that config.json gives",
                   tg_archive_source(in->checkpoint), array->name);
}

static tg_status read_floats(const importer *in, const tg_array *array, float *out) {
    bool sound = tg_array_to_floats(array, out);
    for (size_t i = 0; i < array->count; i++)
        sound &= fabsf(out[i]) < INFINITY;
    if (!sound)
        return tg_fail(in->error, TG_ERROR_FORMAT, "%s: the weights '%s' are not all finite floats",
                       tg_archive_source(in->checkpoint), array->name);
    return TG_OK;
}

static void transpose(float *square, size_t side) {
    for (size_t r = 0; r < side; r++)
        for (size_t c = 0; c < r; c++) {
            float value = square[r * side + c];
            square[r * side + c] = square[c * side + r];
            square[c * side + r] = value;
        }
}

static tg_status import_array(const importer *in, const recipe *r, const char *our_path,
                              const char *their_path) {
    size_t rows = measure(in->config, r->rows), cols = measure(in->config, r->cols);
    size_t parts = 0, count = 0;
    const tg_array *arrays[MOST_PARTS];
    do {
        TG_CHECK(find(in, their_path, r->parts[parts], &arrays[parts]));
        if (r->transposed && arrays[parts]->count != cols * cols)
            return misfit(in, arrays[parts]);
        count += arrays[parts++]->count;
    } while (parts < MOST_PARTS && r->parts[parts]);
    if (count != rows * cols)
        return misfit(in, arrays[0]);

    char name[2 * NAME_BYTES];
    float *values;
    snprintf(name, sizeof name, "%s%s", our_path, r->name);
    TG_CHECK(tg_archive_add(in->out, name, TG_F32, rows, cols, (void **)&values, in->error));
    for (size_t p = 0; p < parts; values += arrays[p++]->count) {
        TG_CHECK(read_floats(in, arrays[p], values));
        if (r->transposed)
            transpose(values, cols);
    }
    return TG_OK;
}

/* Our table starts at the first token's row. A single text has only token type 0, so that type's
 * row is added to every position. */
static tg_status import_positions(const importer *in) {
    const tg_encoder_config *config = in->config;
    size_t width = config->width, skipped = config->first_position * width;
    const tg_array *positions, *types = NULL;
    TG_CHECK(find(in, "", "embeddings.position_embeddings.weight", &positions));
    if (positions->count != skipped + config->positions * width)
        return misfit(in, positions);
    if (config->layout == TG_LAYOUT_BERT) {
        TG_CHECK(find(in, "", "embeddings.token_type_embeddings.weight", &types));
        if (types->count < width)
            return misfit(in, types);
    }
    tg_status status;
    float *table;
    TG_CHECK(TG_NEW(table, positions->count + (types ? types->count : width), in->error));
    float *type = table + positions->count;
    TG_TRY(read_floats(in, positions, table));
    if (types)
        TG_TRY(read_floats(in, types, type));
    for (size_t i = skipped; i < positions->count; i++)
        table[i] += type[i % width];
    status = tg_archive_put(in->out, "encoder.positions", TG_F32, config->positions, width,
                            table + skipped, in->error);
done:
    free(table);
    return status;
}

/* Spells MPNet's buckets out, a column for each distance. transformers fixes their number and
 * reach, whatever config.json says. */
static tg_status import_offsets(const importer *in) {
    enum { BUCKETS = 32, REACH = 128 };
    size_t heads = in->config->heads, longest = in->config->positions;
    const tg_array *array;
    TG_CHECK(find(in, "", "encoder.relative_attention_bias.weight", &array));
    if (array->count != BUCKETS * heads)
        return misfit(in, array);
    float *offsets, *buckets;
    TG_CHECK(tg_archive_add(in->out, "encoder.offsets", TG_F32, heads, 2 * longest,
                            (void **)&offsets, in->error));
    TG_CHECK(TG_NEW(buckets, array->count, in->error));
    tg_status status = read_floats(in, array, buckets);
    for (size_t head = 0; head < heads; head++)
        for (size_t key = 0; key < 2 * longest; key++)
            *offsets++ = buckets[tg_bucket_of(longest, key, BUCKETS / 2, REACH) * heads + head];
    free(buckets);
    return status;
}

tg_status tg_encoder_import(const tg_encoder_config *config, const tg_archive *checkpoint,
                            tg_archive *out, tg_error *error) {
    importer in = {config, checkpoint, out, error};
    for (const recipe *r = layouts[config->layout].embeddings; r->name; r++)
        TG_CHECK(import_array(&in, r, "encoder.", ""));
    if (config->positions)
        TG_CHECK(import_positions(&in));
    if (config->layout == TG_LAYOUT_MPNET)
        TG_CHECK(import_offsets(&in));
    for (size_t layer = 0; layer < config->layers; layer++) {
        char ours[NAME_BYTES], theirs[NAME_BYTES];
        snprintf(ours, sizeof ours, "encoder.%zu.", layer);
        snprintf(theirs, sizeof theirs, "%s.%zu.", layouts[config->layout].layer_path, layer);
        for (const recipe *r = layouts[config->layout].layer; r->name; r++)
            TG_CHECK(import_array(&in, r, ours, theirs));
    }
    return TG_OK;
}
