/* The nodes of gtpm-class: every word, then the commonest pairs of adjacent words, then one node
 * that every text holds. */
#pragma once

#include "method/gtpm/corpus.h"

/* Borrows an archive's arrays, so there is nothing to free. */
typedef struct {
    tg_lexicon lexicon;
    tg_vocabulary pairs; /* each string is two int32 word ids */
    const float *idf;    /* [words + pairs] */
    size_t words, count;
} tg_nodes;

/* Chooses at most `most_pairs` pairs and stores them, with the idf. The lexicon is in `archive`. */
TG_MUST_USE tg_status tg_nodes_fit(const tg_gtpm_corpus *corpus, size_t most_pairs, int threads,
                                   tg_archive *archive, tg_error *error);
TG_MUST_USE tg_status tg_nodes_open(const tg_archive *archive, tg_nodes *out, tg_error *error);

/* [texts, nodes]: TF-IDF of length 1 over the words, the same of length 1/2 over the pairs, and 1
 * for the last node. */
TG_MUST_USE tg_status tg_nodes_weigh(const tg_nodes *nodes, const tg_stemmed *texts, int threads,
                                     tg_csr *out, tg_error *error);
