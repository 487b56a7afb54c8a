/* Back-translation: each sentence goes into a pivot language and back. */
#pragma once

#include "base/options.h"
#include "translate/decode.h"

enum { TG_LANGUAGE_BYTES = 64 };

/* Hashed as bytes, so it has no padding. */
typedef struct {
    char language[TG_LANGUAGE_BYTES], pivots[TG_PARAPHRASES][TG_LANGUAGE_BYTES];
    float temperature;
    uint32_t seed;
} tg_itinerary;

TG_MUST_USE tg_status tg_itinerary_read(const tg_options *options, tg_itinerary *out,
                                        tg_error *error);

/* Round trips of sentences that have letters. */
typedef struct {
    size_t trips;
    size_t failures; /* those that left the sentence as it was */
} tg_trip_count;

/* Fills paraphrases[count][TG_PARAPHRASES] with texts that live in `arena`, and adds to `tally`.
 * A sentence stays as it was if the translator cannot read it, never finishes it, or loses most of
 * it. A paraphrase in which every sentence stayed is empty. */
TG_MUST_USE tg_status tg_round_trip(tg_generator *generator, const tg_itinerary *itinerary,
                                    const tg_text *texts, size_t count, tg_progress_range range,
                                    tg_arena *arena, tg_text *paraphrases, tg_trip_count *tally,
                                    tg_error *error);
