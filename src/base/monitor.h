/* Telling the caller what is happening. Call these outside parallel regions. */
#pragma once

#include "base/error.h"

void tg_note(const tg_monitor *monitor, const char *format, ...) TG_PRINTF(2);

/* TG_ERROR_CANCELLED if the caller asks to stop. */
TG_MUST_USE tg_status tg_progress(const tg_monitor *monitor, const char *stage, uint64_t done,
                                  uint64_t total, tg_error *error);
