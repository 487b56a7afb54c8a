/* What one thread changes while it tokenizes: the ids so far, and memory reused from text to text.
 */
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/memory.h"

enum { TG_MAX_PRE_TOKENIZERS = 8 };

/* Starts zeroed, but for `error`. */
typedef struct {
    int32_t *ids;
    size_t id_count, id_capacity;
    size_t id_limit; /* once there are more ids than this, the rest of the text is skipped */

    tg_buffer repaired;                         /* the text, if it was not valid UTF-8 */
    tg_buffer normalized[2];                    /* each normalizer reads one, writes the other */
    tg_buffer rewritten[TG_MAX_PRE_TOKENIZERS]; /* each pre-tokenizer's copy of its input */
    tg_buffer scratch[2];                       /* arrays that last for one call */
    pcre2_match_data *match;
    tg_error *error;
} tg_subword_work;

/* Points `array` at `count` items in scratch buffer `which`. Growing keeps the earlier items. */
#define TG_SCRATCH(work, which, array, count) \
    (TG_RESERVE((work)->scratch[which].data, (work)->scratch[which].capacity, \
                (count) * sizeof *(array), (work)->error) == TG_OK \
         ? ((array) = (void *)(work)->scratch[which].data, TG_OK) \
         : TG_ERROR_MEMORY)

static inline bool tg_work_is_full(const tg_subword_work *work) {
    return work->id_count > work->id_limit;
}

static inline TG_MUST_USE tg_status tg_work_emit(tg_subword_work *work, int32_t id) {
    TG_CHECK(TG_RESERVE(work->ids, work->id_capacity, work->id_count + 1, work->error));
    work->ids[work->id_count++] = id;
    return TG_OK;
}

static inline void tg_work_free(tg_subword_work *work) {
    free(work->ids);
    free(work->repaired.data);
    for (size_t i = 0; i < TG_COUNT(work->normalized); i++)
        free(work->normalized[i].data);
    for (size_t i = 0; i < TG_COUNT(work->rewritten); i++)
        free(work->rewritten[i].data);
    for (size_t i = 0; i < TG_COUNT(work->scratch); i++)
        free(work->scratch[i].data);
    pcre2_match_data_free(work->match);
}
