/* A trained network, frozen and open to any number of threads. Functions that take `state` are the
 * neural family's, and it is a tg_predictor. */
#pragma once

#include "method/method.h"

typedef struct tg_predictor tg_predictor;

/* `weights` may be `archive` itself. Both outlive the predictor. */
TG_MUST_USE tg_status tg_predictor_open(const tg_archive *archive, const tg_archive *weights,
                                        const tg_opening *opening, tg_predictor **out,
                                        tg_error *error);
TG_MUST_USE tg_status tg_predictor_score(void *state, const tg_text *texts, size_t count,
                                         int threads, tg_scores scores, tg_error *error);
tg_embedder tg_predictor_embedder(void *state);
bool tg_predictor_has_encoder(void *state);
void tg_predictor_close(void *state);
