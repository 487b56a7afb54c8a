#include "method/linear/products.h"

#include <stdlib.h>

/* Adds gain[c] x value^2 to out[holder], for each lone column c. */
static void add_lone_squares(const tg_factor *factor, const float *gain, float *out) {
    const tg_csr *holders = &factor->holders;
    for (size_t c = factor->shared.cols; c < holders->rows; c++) {
        float value = 0; /* a word may hold an n-gram twice */
        for (size_t e = holders->start[c]; e < holders->start[c + 1]; e++)
            value += holders->value[e];
        if (value != 0)
            out[holders->column[holders->start[c]]] += gain[c] * value * value;
    }
}

void tg_absorb_lone_columns(const tg_design *design, tg_gains gains) {
    memset(gains.lone, 0, design->texts * sizeof *gains.lone);
    add_lone_squares(&design->terms, gains.gain + design->first_pair - design->first_neighbor,
                     gains.lone);
    add_lone_squares(&design->parts, gains.gain, gains.gain);
}

tg_status tg_weights_new(const tg_design *design, size_t width, tg_weights *out, tg_error *error) {
    size_t terms = design->terms.holders.rows;
    TG_CHECK(tg_lanes_new(terms + design->first_pair, width, &out->terms, error));
    out->parts = tg_lanes_from(out->terms, terms);
    return TG_OK;
}

void tg_weights_free(tg_weights *weights) {
    free(weights->terms.numbers);
    *weights = (tg_weights){0};
}

/* Takes the words' sums through this many parts, which include all that are shared, and back. */
static void fold_parts(const tg_design *design, size_t parts, const float *gain, tg_weights out,
                       int threads) {
    tg_csr holders = tg_csr_slice(&design->parts.holders, 0, parts);
    tg_lanes_multiply(&holders, out.terms, gain, out.parts, threads);
    tg_lanes_multiply(&design->parts.shared, out.parts, NULL, out.terms, threads);
}

void tg_fold_weights(const tg_design *design, const float *alpha, const float *gain, tg_weights out,
                     int threads) {
    const tg_csr *holders = &design->terms.holders;
    tg_csr words = tg_csr_slice(holders, 0, design->first_neighbor);
    tg_csr pairs = tg_csr_slice(holders, words.rows, holders->rows);
    tg_lanes_multiply_floats(&words, alpha, NULL, out.terms, threads);
    fold_parts(design, design->first_pair, gain, out, threads);
    tg_lanes_multiply_floats(&pairs, alpha, gain + design->first_pair,
                             tg_lanes_from(out.terms, words.rows), threads);
}

void tg_multiply_shared(const tg_design *design, tg_lanes by_text, const float *gain,
                        tg_weights scratch, int threads) {
    const tg_factor *terms = &design->terms;
    tg_csr words = tg_csr_slice(&terms->holders, 0, design->first_neighbor);
    tg_csr pairs = tg_csr_slice(&terms->holders, words.rows, terms->shared.cols);
    tg_lanes_multiply(&words, by_text, NULL, scratch.terms, threads);
    fold_parts(design, design->parts.shared.cols, gain, scratch, threads);
    tg_lanes_multiply(&pairs, by_text, gain + design->first_pair,
                      tg_lanes_from(scratch.terms, words.rows), threads);
    tg_lanes_multiply(&terms->shared, scratch.terms, NULL, by_text, threads);
}

void tg_sum_holders(const tg_design *design, tg_lanes by_text, tg_weights out, int threads) {
    tg_csr terms = design->terms.holders;
    tg_csr parts = design->parts.holders;
    terms.value = parts.value = NULL;
    tg_lanes_multiply(&terms, by_text, NULL, out.terms, threads);
    tg_lanes_multiply(&parts, out.terms, NULL, out.parts, threads);
}
