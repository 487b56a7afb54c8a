/* Learning, storing and opening the embedding. pooling.c applies it. */
#include "method/gtpm/embedding.h"

#include "base/memory.h"
#include "base/monitor.h"
#include "graph/tfidf.h"
#include "method/stored_floats.h"
#include "method/stored_settings.h"

static const char *const setting_names[] = {"walk_length",  "walks",          "walks_from", "seed",
                                            "walk_pooling", "random_vectors", "matrix_norm"};
static const tg_setting_list settings = {"walks", setting_names, TG_COUNT(setting_names)};

static tg_walk_plan plan_of(const tg_options *options) {
    return (tg_walk_plan){(size_t)options->walk_length, (size_t)options->walks,
                          tg_is(options->matrix_norm, "rows")};
}

static bool walks_afresh(const tg_options *options) {
    return tg_is(options->walks_from, "occurrence") && !options->random_vectors;
}

static tg_status store_graph(const tg_alias *graph, tg_archive *archive, tg_error *error) {
    TG_CHECK(
        tg_archive_put(archive, "walks.start", TG_U32, 1, graph->nodes + 2, graph->start, error));
    return tg_archive_put(archive, "walks.cells", TG_U32, graph->start[graph->nodes + 1],
                          sizeof(tg_alias_cell) / sizeof(uint32_t), graph->cells, error);
}

static tg_status open_graph(const tg_archive *archive, size_t words, tg_alias *out,
                            tg_error *error) {
    const tg_array *start, *cells;
    TG_CHECK(tg_archive_require(archive, "walks.start", TG_U32, 1, words + 2, &start, error));
    TG_CHECK(tg_archive_require(archive, "walks.cells", TG_U32, TG_ANY_SIZE,
                                sizeof(tg_alias_cell) / sizeof(uint32_t), &cells, error));
    *out = (tg_alias){words, (uint32_t *)start->data, (tg_alias_cell *)cells->data};
    if (!tg_alias_is_sound(out, cells->shape[0]))
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s: the word graph is damaged; train the model again",
                       tg_archive_source(archive));
    return TG_OK;
}

static tg_status walk(const tg_task *task, const tg_gtpm_corpus *corpus, tg_archive *archive,
                      float *vectors, tg_error *error) {
    const tg_options *options = task->options;
    tg_status status;
    tg_csr counts = {0};
    tg_alias graph = {0};
    TG_TRY(tg_gtpm_graph(corpus, options->directed, &counts, error));
    TG_TRY(tg_alias_build(&counts, &graph, error));
    tg_note(task->monitor, "the word graph has %zu words and %zu one-way edges", counts.rows,
            tg_csr_entries(&counts));
    TG_TRY(tg_progress(task->monitor, "walking", 0, 1, error));
    tg_walk_from_all(&graph, plan_of(options), (uint64_t)options->seed, task->threads, vectors);
    if (walks_afresh(options))
        status = store_graph(&graph, archive, error);
done:
    tg_csr_free(&counts);
    tg_alias_free(&graph);
    return status;
}

/* Stores the idf, and the mean of the word vectors as TF-IDF weighs them. */
static tg_status store_weighting(const tg_gtpm_corpus *corpus, const float *vectors, size_t width,
                                 int threads, tg_archive *archive, tg_error *error) {
    size_t words = corpus->lexicon.stems.count;
    tg_status status;
    tg_csr counts = {0};
    float *idf, *centre;
    double *mass = NULL, total = 0;
    TG_TRY(tg_add_floats(archive, "words.idf", 1, words, &idf, error));
    TG_TRY(tg_add_floats(archive, "words.centre", 1, width, &centre, error));
    TG_TRY(TG_NEW(mass, words, error));
    TG_TRY(tg_term_counts(&corpus->texts.documents, words, threads, &counts, error));
    TG_TRY(tg_inverse_frequencies(&counts, idf, error));
    for (size_t e = 0; e < tg_csr_entries(&counts); e++) {
        double weight = tg_damped_count(counts.value[e]) * idf[counts.column[e]];
        mass[counts.column[e]] += weight;
        total += weight;
    }
    for (size_t w = 0; total > 0 && w < words; w++)
        for (size_t i = 0; i < width; i++)
            centre[i] += (float)(mass[w] / total) * vectors[w * width + i];
done:
    tg_csr_free(&counts);
    free(mass);
    return status;
}

tg_status tg_gtpm_embedding_fit(const tg_task *task, tg_archive *archive, tg_error *error) {
    const tg_options *options = task->options;
    tg_status status;
    tg_gtpm_corpus corpus;
    float *vectors;
    TG_TRY(tg_gtpm_corpus_read(task, task->train_count, archive, &corpus, error));
    size_t words = corpus.lexicon.stems.count, width = tg_matrix_cells(plan_of(options));
    TG_TRY(tg_settings_store(&settings, options, archive, error));
    TG_TRY(tg_add_floats(archive, "words.vectors", words, width, &vectors, error));
    if (options->random_vectors) {
        tg_random random = tg_random_stream((uint64_t)options->seed, 0);
        for (size_t i = 0; i < words * width; i++)
            vectors[i] = (float)tg_random_normal(&random);
    } else {
        TG_TRY(walk(task, &corpus, archive, vectors, error));
    }
    status = store_weighting(&corpus, vectors, width, task->threads, archive, error);
done:
    tg_gtpm_corpus_free(&corpus);
    return status;
}

tg_status tg_gtpm_embedding_open(const tg_archive *archive, tg_gtpm_embedding *out,
                                 tg_error *error) {
    tg_options options;
    TG_CHECK(tg_settings_open(&settings, archive, &options, error));
    *out = (tg_gtpm_embedding){.plan = plan_of(&options), .seed = (uint64_t)options.seed};
    out->width = tg_matrix_cells(out->plan);
    out->pooling = tg_is(options.walk_pooling, "mean")  ? TG_POOL_MEAN
                   : tg_is(options.walk_pooling, "max") ? TG_POOL_MAX
                                                        : TG_POOL_TFIDF;
    TG_CHECK(tg_lexicon_open(archive, &out->lexicon, error));
    size_t words = out->lexicon.stems.count;
    TG_CHECK(
        tg_open_floats(archive, "words.vectors", words, out->width, &out->word_vectors, error));
    TG_CHECK(tg_open_floats(archive, "words.idf", 1, words, &out->idf, error));
    TG_CHECK(tg_open_floats(archive, "words.centre", 1, out->width, &out->centre, error));
    return walks_afresh(&options) ? open_graph(archive, words, &out->graph, error) : TG_OK;
}
