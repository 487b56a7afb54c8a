/* Notes and progress on standard error: a bar on a terminal, and sparse lines elsewhere. */
#pragma once

#include "textgraft.h"

const tg_monitor *progress_monitor(void);
/* A note of the command's own, unless the monitor is NULL. */
void note(const tg_monitor *monitor, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Takes the bar off the screen, before anything else is printed. */
void progress_erase(void);

/* Seconds on a clock that never goes back. */
double seconds_now(void);
/* Such as "0.4s", "42s", "3m05s" or "1h20m". */
void format_duration(char *text, size_t size, double seconds);
