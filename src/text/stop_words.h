/* Words too common to say what a text is about. */
#pragma once

#include "text/vocabulary.h"

/* Adds them to `out`. English has a list. For another language they are the head of `words`, which
 * runs from the commonest: one word in a hundred, and a hundred at most. */
TG_MUST_USE tg_status tg_stop_words(const char *language, const tg_vocabulary *words,
                                    tg_vocabulary *out, tg_error *error);
