#include "data/fasttext.h"

static const char PREFIX[] = "__label__";
enum { PREFIX_BYTES = sizeof PREFIX - 1 };

/* The no-break and the ideographic space count, or a label would swallow the words after it. */
static bool starts_with_space(tg_text text) {
    return tg_is_blank(*text.data) || tg_starts_with(text, "\xc2\xa0") ||
           tg_starts_with(text, "\xe3\x80\x80");
}

/* The first label word, prefix included; if there is none, the empty text at the end. */
static tg_text find_label(tg_text line) {
    const char *start = line.data, *end = tg_end(line);
    while ((start = memmem(start, (size_t)(end - start), PREFIX, PREFIX_BYTES))) {
        const char *stop = start;
        while (stop < end && !starts_with_space(tg_between(stop, end)))
            stop++;
        if (start == line.data || tg_is_blank(start[-1]))
            return tg_between(start, stop);
        start = stop;
    }
    return (tg_text){end, 0};
}

bool tg_looks_like_fasttext(tg_text line) {
    tg_text label = find_label(line);
    return label.size && !tg_has_byte(label, ','); /* with a comma, it is a cell of a table */
}

tg_status tg_fasttext_row(tg_text line, tg_row *row, tg_error *error) {
    tg_buffer *storage = &row->storage;
    tg_row_clear(row);
    TG_CHECK(TG_RESERVE(storage->data, storage->capacity, line.size + 1, error));
    for (tg_text rest = line, label; (label = find_label(rest)).size;) {
        TG_CHECK(
            tg_append_item(storage, tg_between(label.data + PREFIX_BYTES, tg_end(label)), error));
        rest = tg_between(tg_end(label), tg_end(rest));
    }
    size_t labels_size = storage->size;
    for (tg_text rest = line; rest.size;) {
        tg_text label = find_label(rest);
        TG_CHECK(tg_buffer_append(storage, rest.data, (size_t)(label.data - rest.data), error));
        rest = tg_trim(tg_between(tg_end(label), tg_end(rest)));
    }
    TG_CHECK(tg_row_add(row, (tg_text){storage->data, labels_size}, error));
    tg_text text = {storage->data + labels_size, storage->size - labels_size};
    return tg_row_add(row, tg_trim(text), error);
}
