/* Scoring texts with a table. */
#pragma once

#include "method/linear/reading.h"
#include "method/method.h"

TG_MUST_USE tg_status tg_weight_table_score(const tg_weight_table *table, const tg_text *texts,
                                            size_t count, int threads, tg_scores scores,
                                            tg_error *error);
