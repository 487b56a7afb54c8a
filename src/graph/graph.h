/* TextGCN's graph of documents and words.
 *
 * In A, a document and a word are joined by count x idf and two words by their positive PMI.
 * P = D^-1/2 (A + I) D^-1/2, where D holds the row sums of A + I. */
#pragma once

#include "base/options.h"
#include "graph/pmi.h"
#include "text/corpus.h"

typedef struct {
    size_t documents, words;
    /* P, symmetric, over the documents and then the words. Each row's first entry is its
     * self-loop; a word's row goes on with its documents, in order, and then its words. */
    tg_csr adjacency;
    float *idf;        /* [words] */
    float *word_scale; /* [words]: degree^-1/2 */
} tg_graph;

TG_MUST_USE tg_status tg_graph_build(const tg_lists *documents, size_t words,
                                     tg_pmi_settings settings, int threads, tg_graph *out,
                                     tg_error *error);
void tg_graph_free(tg_graph *graph);

/* The rows of P for any documents, given a graph's idf and word_scale: links is [documents, words]
 * and self_loop is [documents]. A document of that graph gets exactly the row it has there. */
TG_MUST_USE tg_status tg_graph_attach(const tg_lists *documents, size_t words, const float *idf,
                                      const float *word_scale, int threads, tg_csr *links,
                                      float *self_loop, tg_error *error);

/* The graph's settings, as tg_corpus_build and tg_graph_build take them. */
static inline tg_word_limits tg_graph_word_limits(const tg_options *options) {
    return (tg_word_limits){(size_t)options->min_count, (size_t)options->max_words};
}

static inline tg_pmi_settings tg_graph_settings(const tg_options *options) {
    return (tg_pmi_settings){(size_t)options->window, (size_t)options->neighbors};
}
