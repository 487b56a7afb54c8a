/* Documents as weighted bags of words. Every matrix here is [documents, words], and each row has
 * its words in order of first appearance. */
#pragma once

#include <math.h>

#include "base/lists.h"
#include "tensor/csr.h"

/* How often each word occurs in each document. */
TG_MUST_USE tg_status tg_term_counts(const tg_lists *documents, size_t words, int threads,
                                     tg_csr *out, tg_error *error);

/* idf[words] = log(documents / documents with the word); 0 for a word in none. */
TG_MUST_USE tg_status tg_inverse_frequencies(const tg_csr *counts, float *idf, tg_error *error);

/* Rows of (1 + log count) x idf, scaled to length 1 unless they are all zero. */
TG_MUST_USE tg_status tg_unit_tfidf(const tg_lists *documents, size_t words, const float *idf,
                                    int threads, tg_csr *out, tg_error *error);

/* 1 + log(count), for a count from 1. */
static inline float tg_damped_count(uint32_t count) {
    static const float small[] = {0,          1,          1.6931472F, 2.0986123F,
                                  2.3862944F, 2.6094379F, 2.7917595F, 2.9459101F};
    return count < sizeof small / sizeof *small ? small[count] : 1 + logf((float)count);
}

/* What scales a vector with this sum of squares to length 1; 0 for a zero vector. */
static inline float tg_unit_scale(float squares) {
    return squares > 0 ? 1 / sqrtf(squares) : 0;
}
