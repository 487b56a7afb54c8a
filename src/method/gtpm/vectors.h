/* GTPM's vectors as an embedder. */
#pragma once

#include "method/gtpm/embedding.h"

/* Borrows `embedding`. */
tg_embedder tg_gtpm_embedder(tg_gtpm_embedding *embedding);
