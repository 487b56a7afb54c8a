/* The record of a long run, from which it resumes: a heading that identifies the work, then a line
 * of JSON for each finished part. Lines are only appended, so a kill can damage only the last. */
#pragma once

#include "translate/round_trip.h"

typedef struct {
    const char *path; /* NULL: nothing is recorded */
    int descriptor;
} tg_journal;

/* The paraphrases that a run has so far. */
typedef struct {
    tg_text *paraphrases; /* [texts][TG_PARAPHRASES] */
    size_t done, texts;
    tg_trip_count tally;
    tg_arena *arena; /* their bytes */
} tg_augmentation;

/* Opens or creates the file, locks it, and reads what it holds into `run`. A file with another
 * `fingerprint` is refused and left alone. Close the journal even after a failure. */
TG_MUST_USE tg_status tg_journal_open(tg_journal *journal, const char *path, uint64_t fingerprint,
                                      tg_augmentation *run, tg_error *error);
/* Records the texts from `first` up to run->done. */
TG_MUST_USE tg_status tg_journal_append(const tg_journal *journal, const tg_augmentation *run,
                                        size_t first, tg_error *error);
/* Accepts a zeroed journal. */
void tg_journal_close(tg_journal *journal);
