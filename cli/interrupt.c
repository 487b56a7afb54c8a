#include "interrupt.h"

#include <signal.h>

#include "progress.h"

static volatile sig_atomic_t caught;
static const tg_monitor *shown;

static void on_signal(int number) {
    caught = number;
}

static bool on_progress(void *context, const char *stage, uint64_t done, uint64_t total) {
    if (shown)
        shown->progress(context, stage, done, total);
    return !caught;
}

const tg_monitor *cancel_on_interrupt(const tg_monitor *monitor) {
    static tg_monitor cancelling;
    shown = monitor;
    cancelling = monitor ? *monitor : (tg_monitor){0};
    cancelling.progress = on_progress;
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND | SA_RESTART};
    struct sigaction before;
    /* A shell has its background jobs ignore the signal. */
    if (sigaction(SIGINT, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(SIGINT, &action, NULL);
    return &cancelling;
}

bool interrupted(void) {
    return caught;
}

void pass_on_interrupt(void) {
    if (!caught)
        return;
    progress_erase();
    raise(SIGINT);
}
