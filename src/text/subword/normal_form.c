/* utf8proc decomposes and composes. Marks are put in order here, because utf8proc_map does that in
 * time quadratic in the length of a run. */
#include "text/subword/normal_form.h"

#include "text/subword/characters.h"

enum { LONGEST_DECOMPOSITION = 18 /* U+FDFA */, CHARACTER_BITS = 21, CLASS_SHIFT = 56 };

static int combining_class(int32_t character) {
    return character < TG_ASCII_END ? 0 : utf8proc_get_property(character)->combining_class;
}

static int compare_keys(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* A stable sort by combining class: each key holds the class, the position and the mark. */
static tg_status sort_marks(int32_t *marks, size_t count, tg_subword_work *work) {
    uint64_t *keys;
    TG_CHECK(TG_SCRATCH(work, 1, keys, count));
    for (size_t i = 0; i < count; i++)
        keys[i] = (uint64_t)combining_class(marks[i]) << CLASS_SHIFT |
                  (uint64_t)i << CHARACTER_BITS | (uint64_t)marks[i];
    qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < count; i++)
        marks[i] = (int32_t)(keys[i] & ((1 << CHARACTER_BITS) - 1));
    return TG_OK;
}

static tg_status order_marks(int32_t *characters, size_t count, tg_subword_work *work) {
    for (size_t start = 0, end; start < count; start = end + 1) {
        for (end = start; end < count && combining_class(characters[end]);)
            end++;
        if (end - start > 1)
            TG_CHECK(sort_marks(characters + start, end - start, work));
    }
    return TG_OK;
}

tg_status tg_normal_form(tg_text text, unsigned form, tg_buffer *out, tg_subword_work *work) {
    utf8proc_option_t options = UTF8PROC_STABLE | UTF8PROC_DECOMPOSE | form;
    int32_t *characters;
    TG_CHECK(TG_SCRATCH(work, 0, characters, text.size + LONGEST_DECOMPOSITION));
    size_t count = 0;
    for (size_t at = 0; at < text.size;) {
        TG_CHECK(TG_SCRATCH(work, 0, characters, count + LONGEST_DECOMPOSITION));
        int32_t character = tg_next_character(text, &at);
        if (character < TG_ASCII_END)
            characters[count++] = character;
        else
            count += (size_t)utf8proc_decompose_char(character, characters + count,
                                                     LONGEST_DECOMPOSITION, options, NULL);
    }
    TG_CHECK(order_marks(characters, count, work));
    if (form & UTF8PROC_COMPOSE)
        count = (size_t)utf8proc_normalize_utf32(characters, (utf8proc_ssize_t)count, options);

    TG_CHECK(TG_RESERVE(out->data, out->capacity, 4 * count + 1, work->error));
    char *end = out->data;
    for (size_t i = 0; i < count; i++)
        end = tg_put_character(end, characters[i]);
    out->size = (size_t)(end - out->data);
    return TG_OK;
}
