/* GTPM's graph of consecutive words: a [words, words] matrix whose entry (i, j) counts how often j
 * directly follows i in a sentence. An undirected graph holds that matrix plus its transpose. Each
 * row has ascending columns. */
#pragma once

#include "base/lists.h"
#include "tensor/csr.h"

/* Adds sentences to a graph, which starts zeroed, and grows it to `words` nodes. The result is the
 * same however the sentences are divided between calls. A failure leaves the graph as it was. */
TG_MUST_USE tg_status tg_succession_add(tg_csr *graph, const tg_lists *sentences, size_t words,
                                        bool directed, tg_error *error);

/* Turns counts into the probabilities of a walk's steps: each row that has an edge sums to 1. */
void tg_succession_normalize(tg_csr *graph);
