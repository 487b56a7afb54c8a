#include "data/spelling.h"

#include <utf8proc.h>

#include "base/memory.h"
#include "base/span.h"

static const char DIGITS[] = "0123456789";

static utf8proc_int32_t plain_space(utf8proc_int32_t character, void *unused) {
    (void)unused;
    utf8proc_category_t category = utf8proc_category(character);
    bool space = category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_ZS ||
                 category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
    return space ? ' ' : character;
}

static tg_status normalize(tg_text label, utf8proc_option_t form, char **result, tg_error *error) {
    utf8proc_uint8_t *bytes;
    utf8proc_ssize_t size =
        utf8proc_map_custom((const utf8proc_uint8_t *)label.data, (utf8proc_ssize_t)label.size,
                            &bytes, UTF8PROC_STABLE | UTF8PROC_COMPOSE | form, plain_space, NULL);
    if (size == UTF8PROC_ERROR_NOMEM)
        return tg_out_of_memory(error);
    if (size < 0)
        return tg_fail(error, TG_ERROR_FORMAT, "a label is not UTF-8 text");
    *result = (char *)bytes;
    tg_squeeze(*result, (size_t)size);
    return TG_OK;
}

tg_status tg_label_name(tg_text label, char **name, tg_error *error) {
    return normalize(label, 0, name, error);
}

/* pandas writes whole numbers with a point as soon as one of their column is missing. */
static void drop_zero_fraction(char *key) {
    char *digits = key + (*key == '-'), *point = digits + strspn(digits, DIGITS);
    if (point > digits && *point == '.' && point[1] && !point[1 + strspn(point + 1, "0")])
        *point = '\0';
}

tg_status tg_label_key(tg_text label, bool keep_case, char **key, tg_error *error) {
    utf8proc_option_t form = UTF8PROC_COMPAT | UTF8PROC_IGNORE;
    TG_CHECK(normalize(label, keep_case ? form : form | UTF8PROC_CASEFOLD, key, error));
    drop_zero_fraction(*key);
    return TG_OK;
}
