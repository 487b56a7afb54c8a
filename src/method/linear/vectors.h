/* A linear model has no hidden layer, so a text's vector joins the two things that it does have:
 * the class scores, then a random projection of the TF-IDF of the words that it knows. */
#pragma once

#include "method/method.h"

/* `state` is a tg_weight_table. It holds hashes, not words, so there are no word vectors. */
tg_embedder tg_linear_embedder(void *state);
