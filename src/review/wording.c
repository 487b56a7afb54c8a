#include "review/wording.h"

#include "base/span.h"
#include "data/distinct.h"
#include "text/words.h"

/* A reader tells only where a word ends. It begins at the first character from `at` on that is a
 * word by itself. */
static size_t find_start(tg_text text, size_t at, size_t end) {
    tg_word_reader reader;
    for (; at < end; at++) {
        size_t next = at + 1;
        while (next < end && tg_is_continuation(text.data[next]))
            next++;
        tg_words_begin(&reader, (tg_text){text.data + at, next - at});
        if (tg_words_next(&reader).size)
            break;
    }
    return at;
}

tg_status tg_wording_read(tg_text text, tg_wording *out, tg_error *error) {
    *out = (tg_wording){text};
    tg_status status = TG_OK;
    tg_distinct words = {0};
    tg_word_reader reader;
    tg_words_begin(&reader, text);
    tg_occurrence latest = {0};
    for (tg_text word; (word = tg_words_next(&reader)).size;) {
        size_t end = (size_t)((const char *)reader.at - text.data);
        latest = (tg_occurrence){find_start(text, latest.end, end), end};
        TG_TRY(tg_distinct_add(&words, word, 0, &latest.word, error));
        TG_TRY(TG_RESERVE(out->occurrences, out->capacity, out->count + 1, error));
        out->occurrences[out->count++] = latest;
    }
    out->words = words.count;
done:
    tg_distinct_free(&words);
    return status;
}

size_t tg_wording_without(const tg_wording *wording, size_t first, size_t end, char *out) {
    size_t size = 0;
    bool after_cut = true; /* so that the result begins with a word */
    for (size_t i = 0; i < wording->count; i++) {
        const tg_occurrence *next = &wording->occurrences[i];
        bool cut = next->word >= first && next->word < end;
        if (!cut) {
            size_t from = after_cut ? next->start : next[-1].end;
            if (after_cut && size)
                out[size++] = ' ';
            memcpy(out + size, wording->text.data + from, next->end - from);
            size += next->end - from;
        }
        after_cut = cut;
    }
    return size;
}
