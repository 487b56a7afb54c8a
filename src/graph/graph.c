#include "graph/graph.h"

#include "base/memory.h"
#include "graph/tfidf.h"

/* The blocks of A. */
typedef struct {
    tg_csr by_document; /* [documents, words] */
    tg_csr by_word;     /* its transpose */
    tg_csr pmi;         /* [words, words] */
} graph_blocks;

static void multiply_by_idf(tg_csr *counts, const float *idf) {
    for (size_t e = 0; e < tg_csr_entries(counts); e++)
        counts->value[e] *= idf[counts->column[e]];
}

/* degree^-1/2 of a node whose edges, without its self-loop, sum to `weight`. */
static float degree_scale(double weight) {
    return (float)(1 / sqrt(1 + weight));
}

/* Writes a row of a block, whose columns begin at node `first`, into P from entry `at`. */
static size_t copy_scaled(tg_csr *adjacency, size_t at, const tg_csr *block, size_t row,
                          size_t first, float own_scale, const float *scale) {
    for (size_t e = block->start[row]; e < block->start[row + 1]; e++, at++) {
        size_t node = first + block->column[e];
        adjacency->column[at] = (int32_t)node;
        adjacency->value[at] = block->value[e] * (own_scale * scale[node]);
    }
    return at;
}

static void fill_row(tg_graph *graph, const graph_blocks *blocks, size_t node, const float *scale) {
    tg_csr *adjacency = &graph->adjacency;
    size_t documents = graph->documents;
    size_t at = adjacency->start[node];
    float own = scale[node];
    adjacency->column[at] = (int32_t)node;
    adjacency->value[at++] = own * own;
    if (node < documents) {
        copy_scaled(adjacency, at, &blocks->by_document, node, documents, own, scale);
    } else {
        at = copy_scaled(adjacency, at, &blocks->by_word, node - documents, 0, own, scale);
        copy_scaled(adjacency, at, &blocks->pmi, node - documents, documents, own, scale);
    }
}

/* scale[nodes] is space for each node's degree^-1/2. */
static tg_status assemble(tg_graph *graph, const graph_blocks *blocks, float *scale, int threads,
                          tg_error *error) {
    size_t documents = graph->documents;
    size_t nodes = documents + graph->words;
    size_t entries = nodes + 2 * tg_csr_entries(&blocks->by_word) + tg_csr_entries(&blocks->pmi);
    TG_CHECK(tg_csr_new(nodes, nodes, entries, &graph->adjacency, error));
    size_t *start = graph->adjacency.start;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 64)
    for (size_t node = 0; node < nodes; node++) {
        if (node < documents) {
            scale[node] = degree_scale(tg_csr_row_sum(&blocks->by_document, node));
            start[node + 1] = 1 + tg_csr_row_size(&blocks->by_document, node);
        } else {
            size_t word = node - documents;
            scale[node] = degree_scale(tg_csr_row_sum(&blocks->by_word, word) +
                                       tg_csr_row_sum(&blocks->pmi, word));
            start[node + 1] =
                1 + tg_csr_row_size(&blocks->by_word, word) + tg_csr_row_size(&blocks->pmi, word);
            graph->word_scale[word] = scale[node];
        }
    }
    for (size_t node = 0; node < nodes; node++)
        start[node + 1] += start[node];
#pragma omp parallel for num_threads(threads) schedule(dynamic, 64)
    for (size_t node = 0; node < nodes; node++)
        fill_row(graph, blocks, node, scale);
    return TG_OK;
}

tg_status tg_graph_build(const tg_lists *documents, size_t words, tg_pmi_settings settings,
                         int threads, tg_graph *out, tg_error *error) {
    tg_status status;
    tg_graph graph = {documents->count, words};
    graph_blocks blocks = {0};
    float *scale = NULL;
    TG_TRY(TG_NEW(graph.idf, words, error));
    TG_TRY(TG_NEW(graph.word_scale, words, error));
    TG_TRY(TG_NEW(scale, documents->count + words, error));
    TG_TRY(tg_pmi(documents, words, settings, threads, &blocks.pmi, error));
    TG_TRY(tg_term_counts(documents, words, threads, &blocks.by_document, error));
    TG_TRY(tg_inverse_frequencies(&blocks.by_document, graph.idf, error));
    multiply_by_idf(&blocks.by_document, graph.idf);
    TG_TRY(tg_csr_transpose_rows(&blocks.by_document, NULL, threads, &blocks.by_word, error));
    TG_TRY(assemble(&graph, &blocks, scale, threads, error));
    *out = graph;
done:
    if (status != TG_OK)
        tg_graph_free(&graph);
    tg_csr_free(&blocks.by_document);
    tg_csr_free(&blocks.by_word);
    tg_csr_free(&blocks.pmi);
    free(scale);
    return status;
}

void tg_graph_free(tg_graph *graph) {
    tg_csr_free(&graph->adjacency);
    free(graph->idf);
    free(graph->word_scale);
    *graph = (tg_graph){0};
}

tg_status tg_graph_attach(const tg_lists *documents, size_t words, const float *idf,
                          const float *word_scale, int threads, tg_csr *links, float *self_loop,
                          tg_error *error) {
    TG_CHECK(tg_term_counts(documents, words, threads, links, error));
    multiply_by_idf(links, idf);
    for (size_t d = 0; d < links->rows; d++) {
        float own = degree_scale(tg_csr_row_sum(links, d));
        self_loop[d] = own * own;
        for (size_t e = links->start[d]; e < links->start[d + 1]; e++)
            links->value[e] *= own * word_scale[links->column[e]];
    }
    return TG_OK;
}
