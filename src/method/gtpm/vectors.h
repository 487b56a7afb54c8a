/* The GTPM methods as embedders. */
#pragma once

#include "method/gtpm/embedding.h"

/* Borrows `embedding`. */
tg_embedder tg_gtpm_embedder(tg_gtpm_embedding *embedding);

/* `state` is a tg_class_walk_model. Masked walks give one number for each class, so a text's vector
 * is its class scores, and a word's is what the word adds to them. */
tg_embedder tg_class_walk_embedder(void *state);
