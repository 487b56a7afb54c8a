#include "progress.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "escape.h"

enum { BAR_CELLS = 24, LINE_BYTES = 256 };

/* In seconds. A short run prints no lines at all. */
static const double BAR_PERIOD = 0.1, LINE_DELAY = 10, LINE_PERIOD = 30;

/* There is one standard error, so there is one of these. */
static struct {
    bool terminal, bar_shown;
    double next_report;
    char stage[LINE_BYTES / 2];
    double stage_start;
    uint64_t first_done, last_done;
} display;

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void format_duration(char *text, size_t size, double seconds) {
    long whole = (long)(seconds < 1e9 ? seconds + 0.5 : 1e9);
    if (whole < 10)
        snprintf(text, size, "%.1fs", seconds);
    else if (whole < 60)
        snprintf(text, size, "%lds", whole);
    else if (whole < 3600)
        snprintf(text, size, "%ldm%02lds", whole / 60, whole % 60);
    else
        snprintf(text, size, "%ldh%02ldm", whole / 3600, whole / 60 % 60);
}

void progress_erase(void) {
    if (display.bar_shown)
        fputs("\r\033[K", stderr);
    display.bar_shown = false;
}

/* The line is cut to the terminal's width, since a wrapped one could not be redrawn. */
static void draw_bar(double share, const char *status) {
    char cells[BAR_CELLS + 1] = "", line[LINE_BYTES];
    for (int i = 0; i < BAR_CELLS; i++)
        cells[i] = i < (int)(share * BAR_CELLS) ? '#' : '-';
    snprintf(line, sizeof line, "[%s] %s  %s", cells, status, display.stage);
    struct winsize window = {0};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col &&
        window.ws_col < sizeof line)
        line[window.ws_col - 1] = '\0';
    fputc('\r', stderr);
    print_visible(stderr, line);
    fputs("\033[K", stderr);
    display.bar_shown = true;
}

static void report(uint64_t done, uint64_t total, double elapsed) {
    char left[32] = "", status[64], line[LINE_BYTES];
    if (done > display.first_done)
        format_duration(left, sizeof left,
                        elapsed * (double)(total - done) / (double)(done - display.first_done));
    double share = (double)done / (double)total;
    snprintf(status, sizeof status, "%d%%%s%s%s", (int)(100 * share), *left ? ", " : "", left,
             *left ? " left" : "");
    if (display.terminal) {
        draw_bar(share, status);
    } else {
        snprintf(line, sizeof line, "%s: %s", display.stage, status);
        print_line(stderr, "", line);
    }
}

static bool on_progress(void *context, const char *stage, uint64_t done, uint64_t total) {
    (void)context;
    double now = seconds_now();
    if (strncmp(stage, display.stage, sizeof display.stage - 1) != 0 || done < display.last_done) {
        snprintf(display.stage, sizeof display.stage, "%s", stage);
        display.stage_start = now;
        display.first_done = done;
    }
    display.last_done = done;
    if (done >= total) {
        progress_erase();
    } else if (now >= display.next_report) {
        report(done, total, now - display.stage_start);
        display.next_report = now + (display.terminal ? BAR_PERIOD : LINE_PERIOD);
    }
    return true;
}

static void on_note(void *context, const char *message) {
    (void)context;
    progress_erase();
    print_line(stderr, "", message);
}

const tg_monitor *progress_monitor(void) {
    static const tg_monitor monitor = {on_note, on_progress};
    const char *kind = getenv("TERM");
    display.terminal = isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
    display.next_report = seconds_now() + (display.terminal ? 0 : LINE_DELAY);
    return &monitor;
}

void note(const tg_monitor *monitor, const char *format, ...) {
    if (!monitor)
        return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    monitor->note(monitor->context, message);
}
