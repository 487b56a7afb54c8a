/* Texts as the encoder reads them: in windows of nearly equal length, each with the special tokens
 * of a whole text. */
#pragma once

#include "base/error.h"
#include "base/lists.h"

typedef struct {
    size_t texts;
    size_t streams;     /* versions of each text: 1, or TG_STREAMS for DoubleMix */
    size_t *first;      /* [texts + 1]: text t has windows [first[t], first[t + 1]) */
    tg_lists sequences; /* [windows * streams]: a window's streams are adjacent */
} tg_windows;

typedef struct {
    size_t before, after; /* special tokens round a text */
    size_t tokens;        /* most in a window, those included */
    size_t windows;       /* most for a text */
} tg_window_limits;

/* The longest text that is read to its end, special tokens included. */
static inline size_t tg_window_reach(tg_window_limits limits) {
    size_t special = limits.before + limits.after;
    return special + limits.windows * (limits.tokens - special);
}

/* `tokens` holds each text's streams in turn. They all get as many windows as the first needs. */
TG_MUST_USE tg_status tg_windows_cut(const tg_lists *tokens, size_t streams,
                                     tg_window_limits limits, tg_windows *out, tg_error *error);
void tg_windows_free(tg_windows *windows);

/* A borrowed view of the texts from `first` that fit in `budget` tokens; at least one. */
tg_windows tg_windows_take(const tg_windows *windows, size_t first, size_t budget);

static inline size_t tg_windows_count(const tg_windows *windows) {
    return windows->first[windows->texts] - windows->first[0];
}
