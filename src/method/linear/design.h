/* The training texts' features, kept as the product of two sparse matrices.
 *
 * A text is a vector of terms: a constant, its words and its pairs. A word is in turn a vector of
 * parts: itself, its character n-grams and its neighbours in the word graph. The features are the
 * pairs and the parts. Multiplying through both matrices costs a fraction of what each text's
 * expanded features would, and passes through the very weights per word that the table stores. */
#pragma once

#include "base/options.h"
#include "method/linear/census.h"
#include "method/linear/lanes.h"

typedef struct {
    tg_csr terms, terms_transposed; /* [texts, terms]; a term's column is its row in the table */
    tg_csr parts, parts_transposed; /* [1 + words, parts]; the constant is its own only part */
    /* Features run: the constant, the words, the n-grams, the neighbours, the pairs. */
    size_t first_gram, first_neighbor, first_pair, features;
} tg_design;

/* The first `labeled` texts are the rows; all `count` of them make the graph. */
TG_MUST_USE tg_status tg_design_build(const tg_census *census, const tg_text *texts, size_t labeled,
                                      size_t count, const tg_options *options, int threads,
                                      tg_design *out, tg_error *error);
/* Makes the rows again, after the table's way of reading has changed. */
TG_MUST_USE tg_status tg_design_read(tg_design *design, const tg_census *census,
                                     const tg_text *texts, size_t count, int threads,
                                     tg_error *error);
void tg_design_free(tg_design *design);

/* Weights in the two forms that a product passes through. */
typedef struct {
    tg_lanes *terms; /* [terms] */
    tg_lanes *parts; /* [parts] */
} tg_weights;

/* With Z = [texts, features]: the weights gain x Z' by_text, folded into terms. */
void tg_design_weights(const tg_design *design, const tg_lanes *by_text, const float *gain,
                       tg_weights out, int threads);

/* Sums by_text over the texts that hold each feature. A text counts once for each of its words
 * that has a part. */
void tg_design_count(const tg_design *design, const tg_lanes *by_text, tg_weights out, int threads);

static inline const tg_lanes *tg_feature_lanes(const tg_design *design, tg_weights weights,
                                               size_t feature) {
    return feature < design->first_pair
               ? &weights.parts[feature]
               : &weights.terms[design->parts.rows + feature - design->first_pair];
}
