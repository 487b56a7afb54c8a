/* What `inspect` says of a dataset's graph of consecutive words. */
#include "api/description.h"
#include "base/threads.h"
#include "data/dataset.h"
#include "method/gtpm/corpus.h"

enum {
    MOST_BYTES = 32 << 20, /* of more text, every n-th document is read */
    HUBS = 20
};

typedef struct {
    size_t word, degree; /* how many other words it is next to, on either side */
} node;

static tg_status thin_out(const tg_dataset *data, tg_text **texts, size_t *count, tg_error *error) {
    size_t bytes = 0;
    for (size_t i = 0; i < data->count; i++)
        bytes += data->texts[i].size;
    size_t stride = bytes / MOST_BYTES + 1;
    *count = TG_CEIL_DIV(data->count, stride);
    TG_CHECK(TG_NEW(*texts, *count, error));
    for (size_t i = 0; i < *count; i++)
        (*texts)[i] = data->texts[i * stride];
    return TG_OK;
}

static int by_falling_degree(const void *left, const void *right) {
    const node *a = left, *b = right;
    if (a->degree != b->degree)
        return a->degree > b->degree ? -1 : 1;
    return (a->word > b->word) - (a->word < b->word);
}

static void rank_nodes(const tg_csr *graph, node *nodes) {
    for (size_t w = 0; w < graph->rows; w++) {
        nodes[w].word = w;
        for (size_t e = graph->start[w]; e < graph->start[w + 1]; e++)
            nodes[w].degree += (size_t)graph->column[e] != w;
    }
    qsort(nodes, graph->rows, sizeof *nodes, by_falling_degree);
}

/* The bins double in width, so that a power law shows as a steady fall. */
static json_t *describe_degrees(const node *nodes, size_t connected) {
    json_t *bins = json_array();
    for (size_t from = 1, left = connected; left; from *= 2) {
        size_t before = left;
        while (left && nodes[left - 1].degree < 2 * from)
            left--;
        tg_json_append(&bins,
                       json_pack("{s:I, s:I, s:I}", "from", (json_int_t)from, "to",
                                 (json_int_t)(2 * from - 1), "words", (json_int_t)(before - left)));
    }
    return bins;
}

static json_t *describe_hubs(const node *nodes, size_t connected, const tg_vocabulary *words) {
    json_t *hubs = json_array();
    for (size_t i = 0; i < TG_MIN(connected, HUBS); i++) {
        tg_text word = tg_vocabulary_string(words, nodes[i].word);
        tg_json_append(&hubs, json_pack("{s:s%, s:I}", "word", word.data, word.size, "degree",
                                        (json_int_t)nodes[i].degree));
    }
    return hubs;
}

static json_t *describe(const node *nodes, const tg_vocabulary *words, size_t documents) {
    size_t ends = 0, connected = 0;
    for (size_t i = 0; i < words->count; i++) {
        ends += nodes[i].degree;
        connected += nodes[i].degree > 0;
    }
    /* clang-format off */
    return json_pack(
        "{s:I, s:I, s:I, s:I, s:o, s:o}",
        "documents", (json_int_t)documents,
        "nodes", (json_int_t)words->count,
        "edges", (json_int_t)(ends / 2),
        "isolated", (json_int_t)(words->count - connected),
        "degrees", describe_degrees(nodes, connected),
        "hubs", describe_hubs(nodes, connected, words));
    /* clang-format on */
}

tg_status tg_dataset_describe_graph(const tg_dataset *data, const tg_options *options,
                                    char **report, tg_error *error) {
    tg_options settings = tg_options_or_defaults(options);
    tg_options_preset(&settings, tg_find_method("gtpm")->preset);
    tg_task task = {.options = &settings, .threads = tg_thread_count((int)settings.threads)};
    tg_status status;
    tg_text *texts = NULL;
    tg_archive *unused = NULL;
    tg_gtpm_corpus corpus = {0};
    tg_csr graph = {0};
    node *nodes = NULL;
    TG_TRY(thin_out(data, &texts, &task.train_count, error));
    task.texts = texts;
    TG_TRY(tg_archive_new("the word graph", &unused, error));
    TG_TRY(tg_gtpm_corpus_read(&task, task.train_count, unused, &corpus, error));
    TG_TRY(tg_gtpm_graph(&corpus, false, &graph, error));
    TG_TRY(TG_NEW(nodes, graph.rows, error));
    rank_nodes(&graph, nodes);
    status =
        tg_json_to_text(describe(nodes, &corpus.lexicon.stems, task.train_count), report, error);
done:
    free(texts);
    tg_archive_free(unused);
    tg_gtpm_corpus_free(&corpus);
    tg_csr_free(&graph);
    free(nodes);
    return status;
}
