#include "method/neural/blueprint.h"

#include "base/json.h"
#include "base/memory.h"
#include "graph/tfidf.h"
#include "method/stored_settings.h"
#include "method/stored_vocabulary.h"
#include "method/workspaces.h"

/* The settings that shape the network. */
static const char *const setting_names[] = {
    "pooling",    "max_tokens",   "precision",   "batch_tokens", "graph",
    "lambda",     "graph_layers", "graph_width", "graph_alpha",  "graph_theta",
    "graph_norm", "word_rate",    "max_windows"};
static const tg_setting_list settings = {"network", setting_names, TG_COUNT(setting_names)};

/* Format 1 lacks the last setting: its encoders read one window. */
static tg_status open_settings(const tg_archive *archive, tg_options *out, tg_error *error) {
    tg_setting_list stored = settings;
    bool one_window = !tg_archive_text(archive, "network.max_windows");
    stored.count -= one_window;
    TG_CHECK(tg_settings_open(&stored, archive, out, error));
    if (one_window)
        out->max_windows = 1;
    return TG_OK;
}

static tg_status store_encoder(const tg_checkpoint *checkpoint, tg_archive *archive,
                               tg_error *error) {
    json_object_del(checkpoint->config, "_name_or_path"); /* often a path on its maker's disk */
    char *config = json_dumps(checkpoint->config, JSON_COMPACT | JSON_SORT_KEYS);
    tg_status status = config ? tg_archive_set_text(archive, "encoder.config", config, error)
                              : tg_out_of_memory(error);
    free(config);
    TG_CHECK(status);
    tg_text tokenizer = checkpoint->tokenizer_json;
    return tg_archive_put(archive, "encoder.tokenizer", TG_U8, 1, tokenizer.size, tokenizer.data,
                          error);
}

tg_status tg_blueprint_store(const tg_options *options, const tg_checkpoint *checkpoint,
                             const tg_vocabulary *vocabulary, const tg_graph *graph,
                             tg_archive *archive, tg_error *error) {
    tg_options resolved = *options;
    if (checkpoint && tg_is(options->pooling, "auto"))
        TG_CHECK(tg_options_set(&resolved, "pooling", checkpoint->mean_pooling ? "mean" : "class",
                                error));
    TG_CHECK(tg_settings_store(&settings, &resolved, archive, error));
    if (checkpoint)
        TG_CHECK(store_encoder(checkpoint, archive, error));
    if (graph) {
        TG_CHECK(tg_archive_put(archive, "graph.idf", TG_F32, 1, graph->words, graph->idf, error));
        TG_CHECK(tg_archive_put(archive, "graph.word_scale", TG_F32, 1, graph->words,
                                graph->word_scale, error));
    }
    return tg_vocabulary_store(vocabulary, archive, "words", error);
}

static tg_status open_encoder(const tg_archive *archive, const char *source, const char *config,
                              tg_blueprint *out, tg_error *error) {
    json_t *json;
    TG_CHECK(tg_json_parse((tg_text){config, strlen(config)}, 0, &json, NULL, error));
    tg_status status = tg_encoder_config_read(json, source, &out->encoder, error);
    json_decref(json);
    TG_CHECK(status);
    out->encoder.mean_pooling = tg_is(out->options.pooling, "mean");
    tg_window_limits *limits = &out->limits;
    limits->windows = (size_t)out->options.max_windows;
    limits->tokens = (size_t)out->options.max_tokens;
    if (out->encoder.positions)
        limits->tokens = TG_MIN(limits->tokens, out->encoder.positions);

    const tg_array *tokenizer;
    TG_CHECK(
        tg_archive_require(archive, "encoder.tokenizer", TG_U8, 1, TG_ANY_SIZE, &tokenizer, error));
    TG_CHECK(tg_tokenizer_open((tg_text){tokenizer->data, tokenizer->count}, source,
                               &out->tokenizer, error));
    if (tg_tokenizer_size(out->tokenizer) > out->encoder.vocabulary)
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s: the tokenizer has %zu tokens but the encoder only %zu", source,
                       tg_tokenizer_size(out->tokenizer), out->encoder.vocabulary);
    /* Pooling needs a token even in an empty text. */
    tg_tokenizer_specials(out->tokenizer, &limits->before, &limits->after);
    size_t special = limits->before + limits->after;
    if (!special || special >= limits->tokens)
        return tg_fail(error, TG_ERROR_UNSUPPORTED,
                       "%s: the tokenizer must add a class token and leave room for text", source);
    return TG_OK;
}

tg_status tg_blueprint_open(const tg_archive *archive, const char *source, size_t classes,
                            bool multi_label, tg_blueprint *out, tg_error *error) {
    out->classes = classes;
    out->multi_label = multi_label;
    TG_CHECK(open_settings(archive, &out->options, error));
    TG_CHECK(tg_vocabulary_open(archive, "words", &out->vocabulary, error));
    const char *config = tg_archive_text(archive, "encoder.config");
    if (config)
        TG_CHECK(open_encoder(archive, source, config, out, error));
    if (config && tg_is(out->options.graph, "none"))
        return TG_OK;
    const tg_array *idf, *scale;
    size_t words = out->vocabulary.count;
    TG_CHECK(tg_archive_require(archive, "graph.idf", TG_F32, 1, words, &idf, error));
    TG_CHECK(tg_archive_require(archive, "graph.word_scale", TG_F32, 1, words, &scale, error));
    out->idf = idf->data;
    out->word_scale = scale->data;
    return TG_OK;
}

void tg_blueprint_close(tg_blueprint *blueprint) {
    tg_tokenizer_free(blueprint->tokenizer);
}

tg_status tg_read_windows(const tg_blueprint *blueprint, const tg_text *texts, size_t count,
                          size_t streams, int threads, tg_windows *out, bool *cut,
                          tg_error *error) {
    size_t reach = tg_window_reach(blueprint->limits);
    tg_lists tokens;
    TG_CHECK(tg_tokenizer_encode(blueprint->tokenizer, texts, count * streams, reach + 1, threads,
                                 &tokens, NULL, error));
    for (size_t i = 0; cut && i < count; i++)
        cut[i] = tg_list_size(&tokens, i * streams) > reach;
    tg_status status = tg_windows_cut(&tokens, streams, blueprint->limits, out, error);
    tg_lists_free(&tokens);
    return status;
}

double tg_guess_tokens(const tg_text *texts, size_t count, size_t most) {
    const double bytes_per_token = 4.4, special = 2;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += TG_MIN(special + (double)texts[i].size / bytes_per_token, (double)most);
    return sum;
}

size_t tg_batch_tokens(const tg_options *options) {
    enum { CPU_TOKENS = 2048, GPU_TOKENS = 16384 };
    if (options->batch_tokens)
        return (size_t)options->batch_tokens;
    return tg_wants_cuda(options) ? GPU_TOKENS : CPU_TOKENS;
}

tg_windows tg_next_batch(const tg_blueprint *blueprint, const tg_windows *windows, size_t first) {
    return tg_windows_take(windows, first, tg_batch_tokens(&blueprint->options));
}

tg_status tg_read_words(const tg_blueprint *blueprint, const tg_text *texts, size_t count,
                        int threads, tg_word_rows *out, float *known, tg_error *error) {
    tg_status status;
    tg_lists ids = {0};
    size_t words = blueprint->vocabulary.count;
    TG_TRY(tg_encode_words(&blueprint->vocabulary, texts, count, threads, &ids, known, error));
    if (!blueprint->idf)
        goto done;
    TG_TRY(TG_NEW(out->self_loops, count, error));
    TG_TRY(tg_graph_attach(&ids, words, blueprint->idf, blueprint->word_scale, threads, &out->links,
                           out->self_loops, error));
    status = tg_unit_tfidf(&ids, words, blueprint->idf, threads, &out->bags, error);
done:
    tg_lists_free(&ids);
    return status;
}

void tg_word_rows_free(tg_word_rows *rows) {
    tg_csr_free(&rows->links);
    tg_csr_free(&rows->bags);
    free(rows->self_loops);
}
