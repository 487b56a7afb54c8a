/* What both GTPM methods start from: a task's cleaned texts and their word graph. */
#pragma once

#include "method/method.h"
#include "tensor/csr.h"
#include "text/stems.h"

typedef struct {
    tg_lexicon lexicon;
    tg_stemmed texts; /* the first `labeled` texts of the task, then its unlabelled ones */
    size_t labeled;
    float *known; /* [texts] */
} tg_gtpm_corpus;

/* Reads no labels. Also stores the lexicon in `archive`. Free the corpus even after a failure. */
TG_MUST_USE tg_status tg_gtpm_corpus_read(const tg_task *task, size_t labeled, tg_archive *archive,
                                          tg_gtpm_corpus *out, tg_error *error);
void tg_gtpm_corpus_free(tg_gtpm_corpus *corpus);

/* The graph of the labelled texts, extended with the unlabelled ones. `graph` starts zeroed. */
TG_MUST_USE tg_status tg_gtpm_graph(const tg_gtpm_corpus *corpus, bool directed, tg_csr *graph,
                                    tg_error *error);

/* Borrows the archive's arrays: the result is not freed. */
TG_MUST_USE tg_status tg_lexicon_open(const tg_archive *archive, tg_lexicon *out, tg_error *error);
