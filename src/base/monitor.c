#include "base/monitor.h"

#include <stdarg.h>
#include <stdio.h>

void tg_note(const tg_monitor *monitor, const char *format, ...) {
    if (!monitor || !monitor->note)
        return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    monitor->note(monitor->context, message);
}

tg_status tg_progress(const tg_monitor *monitor, const char *stage, uint64_t done, uint64_t total,
                      tg_error *error) {
    if (monitor && monitor->progress && !monitor->progress(monitor->context, stage, done, total))
        return tg_fail(error, TG_ERROR_CANCELLED, "cancelled");
    return TG_OK;
}
