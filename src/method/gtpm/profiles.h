/* Class profiles: tables [nodes, classes] that say which classes a node, or a walk from it, meets.
 * A text's score under a table is its row of node weights times the table. */
#pragma once

#include "kernel/kernel.h"
#include "tensor/csr.h"

/* out = sparse x dense, where `dense` and `out` have `classes` columns. The device must be a CPU:
 * nothing is uploaded, and `sparse` may be a slice, whose entries do not start at 0. */
void tg_multiply(tg_device *device, const tg_csr *sparse, const float *dense, size_t classes,
                 float *out);

/* Texts with their labels, true or guessed. The last node is the one that every text holds. */
typedef struct {
    tg_device *device;
    size_t classes;
    tg_csr texts;   /* [texts, nodes], borrowed */
    tg_csr holders; /* its transpose */
    float *labels;  /* [texts, classes], for the caller to fill; a row of zeros is left out */
    float *ones;    /* [entries] */
    float *gain;    /* [nodes]: set by tg_count_profiles */
    float *scratch; /* for tg_correct_profiles */
} tg_evidence;

/* Free it even after a failure. */
TG_MUST_USE tg_status tg_evidence_new(tg_device *device, tg_csr texts, size_t classes,
                                      tg_evidence *out, tg_error *error);
void tg_evidence_free(tg_evidence *evidence);

/* p(class | node): the labels of the texts that hold the node, with `prior` imaginary texts in the
 * overall shares. Those shares are the last row. */
void tg_count_profiles(tg_evidence *evidence, double prior, float *profiles);

/* Masks each node to the centred square root of its profile, and gives the mask's exact expectation
 * over a walk that halts before each step with chance 1/2. `steps` holds the step probabilities of
 * the words, which are the first nodes. `scratch` is [2 x words + 1, classes]. */
void tg_walk_profiles(const tg_evidence *evidence, const float *profiles, const tg_csr *steps,
                      size_t length, float *scratch, float *out);

/* Counting lets words that come together vote twice. This table instead makes the texts' scores fit
 * their labels, by ridge regression: with Z the texts, G the gains and Y the labels, it is
 * G Z' (Z G Z' + ridge)^-1 Y. Each of the `passes` of conjugate gradients lengthens by one step the
 * walks from text to node to text that it sums over. Follows tg_count_profiles. */
void tg_correct_profiles(tg_evidence *evidence, float ridge, size_t passes, float *out);

/* The diagonal of a text's class-to-class transition matrix, less the shares: for each class, the
 * chance that a word of that class is followed by another. `profiles` and `shares` are as
 * tg_count_profiles gives them, and `scratch` is [classes]. */
void tg_class_transitions(const int32_t *words, size_t count, const float *profiles,
                          const float *shares, size_t classes, float *scratch, float *out);
