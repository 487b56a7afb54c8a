/* The training texts' features, kept as the product of two sparse matrices.
 *
 * A text is a vector of terms: a constant, its words and its pairs. A word is in turn a vector of
 * parts: itself, its neighbours in the word graph and its character n-grams. The features are the
 * pairs and the parts. Multiplying through both matrices costs a fraction of what each text's
 * expanded features would, and passes through the very weights per word that the table stores. */
#pragma once

#include "base/options.h"
#include "method/linear/census.h"
#include "tensor/csr.h"

/* One of the two matrices. Most pairs occur in one text and most n-grams in one word. These lone
 * columns come last, and the solver passes them by: they join no two rows. */
typedef struct {
    tg_csr holders; /* the whole matrix, transposed */
    tg_csr shared;  /* the matrix without its lone columns */
} tg_factor;

typedef struct {
    size_t texts;
    tg_factor terms; /* [texts, terms]; a term's column is its row in the table */
    tg_factor parts; /* [1 + words, parts]; the constant is its own only part */
    /* Features run: the constant, the words, the neighbours, the n-grams, the pairs. */
    size_t first_neighbor, first_gram, first_pair, features;
    size_t *term_counts; /* [texts] */

    /* The terms under the lead weight before the present one, to which a search often returns. */
    tg_factor former_terms;
    float former_lead;
} tg_design;

/* The census's first `labeled` texts are the rows, and all of them make the graph. */
TG_MUST_USE tg_status tg_design_build(const tg_census *census, const tg_text *texts, size_t labeled,
                                      const tg_options *options, int threads, tg_design *out,
                                      tg_error *error);
/* Changes the lead weight of the table's way of reading, and of the rows. */
TG_MUST_USE tg_status tg_design_set_lead(tg_design *design, tg_census *census, const tg_text *texts,
                                         float lead, int threads, tg_error *error);
void tg_design_free(tg_design *design);
