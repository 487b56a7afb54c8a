/* Whether an encoder that knows only English will do. */
#pragma once

#include "base/error.h"

TG_MUST_USE tg_status tg_reads_as_english(const tg_text *texts, size_t count, bool *english,
                                          tg_error *error);
