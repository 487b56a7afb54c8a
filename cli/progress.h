/* Notes and progress on standard error: a bar on a terminal, and sparse lines elsewhere. */
#pragma once

#include "textgraft.h"

const tg_monitor *progress_monitor(void);
/* Takes the bar off the screen, before anything else is printed. */
void progress_erase(void);

/* Seconds on a clock that never goes back. */
double seconds_now(void);
/* Such as "0.4s", "42s", "3m05s" or "1h20m". */
void format_duration(char *text, size_t size, double seconds);
