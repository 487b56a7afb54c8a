/* GTPM's vectors. A word's is its flattened transition probability matrix, and a text's pools those
 * of its words. No labels are involved. */
#pragma once

#include "graph/walks.h"
#include "method/gtpm/corpus.h"

typedef enum { TG_POOL_MEAN, TG_POOL_TFIDF, TG_POOL_MAX } tg_walk_pooling;

/* Borrows an archive's arrays, so there is nothing to free. */
typedef struct {
    tg_lexicon lexicon; /* word w is lexicon.stems' string w */
    size_t width;
    const float *word_vectors; /* [words, width] */
    const float *idf;          /* [words] */
    const float *centre;       /* [width]: TF-IDF pooling takes this from each word's vector */
    tg_walk_pooling pooling;
    tg_walk_plan plan;
    tg_alias graph; /* only if walks start afresh from each occurrence; else zeroed */
    uint64_t seed;
} tg_gtpm_embedding;

/* Learns from the task's training and unlabelled texts. Its labels and classes may be absent. */
TG_MUST_USE tg_status tg_gtpm_embedding_fit(const tg_task *task, tg_archive *archive,
                                            tg_error *error);
TG_MUST_USE tg_status tg_gtpm_embedding_open(const tg_archive *archive, tg_gtpm_embedding *out,
                                             tg_error *error);

/* vectors[count, width]; zero for a text with no known word. known[count] may be NULL. */
TG_MUST_USE tg_status tg_gtpm_embed(const tg_gtpm_embedding *embedding, const tg_text *texts,
                                    size_t count, int threads, float *vectors, float *known,
                                    tg_error *error);
