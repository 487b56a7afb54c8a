#include "model/windows.h"

#include <string.h>

#include "base/memory.h"

static int32_t *append(int32_t *to, const int32_t *ids, size_t count) {
    memcpy(to, ids, count * sizeof *ids);
    return to + count;
}

/* Adds window `index` of the `count` that share a text. What they cannot hold is its end. */
static void add_window(tg_lists *out, const int32_t *ids, size_t size, size_t index, size_t count,
                       tg_window_limits limits) {
    size_t special = limits.before + limits.after;
    size_t body = TG_MIN(size - special, count * (limits.tokens - special));
    size_t begin = body * index / count, end = body * (index + 1) / count;
    int32_t *at = append(out->ids + out->start[out->count], ids, limits.before);
    at = append(at, ids + limits.before + begin, end - begin);
    at = append(at, ids + size - limits.after, limits.after);
    out->start[++out->count] = (size_t)(at - out->ids);
}

tg_status tg_windows_cut(const tg_lists *tokens, size_t streams, tg_window_limits limits,
                         tg_windows *out, tg_error *error) {
    size_t special = limits.before + limits.after, texts = tokens->count / streams;
    *out = (tg_windows){texts, streams};
    TG_CHECK(TG_NEW(out->first, texts + 1, error));
    for (size_t t = 0; t < texts; t++) {
        size_t body = tg_list_size(tokens, t * streams) - special;
        size_t needed = TG_CEIL_DIV(body, limits.tokens - special);
        out->first[t + 1] = out->first[t] + TG_MIN(TG_MAX(needed, 1), limits.windows);
    }
    size_t sequences = out->first[texts] * streams;
    TG_CHECK(TG_NEW(out->sequences.start, sequences + 1, error));
    TG_CHECK(TG_NEW(out->sequences.ids,
                    tokens->start[tokens->count] - tokens->start[0] + sequences * special, error));
    for (size_t t = 0; t < texts; t++)
        for (size_t w = 0, count = out->first[t + 1] - out->first[t]; w < count; w++)
            for (size_t s = t * streams; s < (t + 1) * streams; s++)
                add_window(&out->sequences, tg_list(tokens, s), tg_list_size(tokens, s), w, count,
                           limits);
    return TG_OK;
}

void tg_windows_free(tg_windows *windows) {
    free(windows->first);
    tg_lists_free(&windows->sequences);
    *windows = (tg_windows){0};
}

static size_t tokens_of(const tg_windows *windows, size_t first, size_t count) {
    const size_t *start = windows->sequences.start;
    return start[windows->first[first + count] * windows->streams] -
           start[windows->first[first] * windows->streams];
}

tg_windows tg_windows_take(const tg_windows *windows, size_t first, size_t budget) {
    size_t left = windows->texts - first, total = tokens_of(windows, first, left);
    /* Parts of about equal size, so that the last is not a sliver. */
    size_t even = total / TG_CEIL_DIV(total, budget), count = 1;
    while (count < left && tokens_of(windows, first, count) < even &&
           tokens_of(windows, first, count + 1) <= budget)
        count++;
    tg_windows part = {count, windows->streams, windows->first + first};
    part.sequences = tg_lists_slice(&windows->sequences, part.first[0] * part.streams,
                                    tg_windows_count(&part) * part.streams);
    return part;
}
