#include "escape.h"

#include <stdlib.h>

/* The code of the control character at text[*at], or -1. A C1 control is two bytes of UTF-8, and
 * moves `at` to the second. */
static int control_at(tg_text text, size_t *at) {
    const unsigned char *bytes = (const unsigned char *)text.data + *at;
    if (bytes[0] < 0x20 || bytes[0] == 0x7f)
        return bytes[0];
    if (bytes[0] != 0xc2 || *at + 1 == text.size || bytes[1] < 0x80 || bytes[1] > 0x9f)
        return -1;
    ++*at;
    return bytes[1];
}

static bool is_one_of(int byte, const char *set) {
    return byte > 0 && strchr(set, byte);
}

static void put_control(buffer *out, int code, const char *hex_prefix) {
    if (is_one_of(code, "\t\n\r")) {
        put_string(out, code == '\t' ? "\\t" : code == '\n' ? "\\n" : "\\r");
        return;
    }
    put_string(out, hex_prefix);
    put_char(out, "0123456789abcdef"[code >> 4]);
    put_char(out, "0123456789abcdef"[code & 15]);
}

/* The controls in `kept` pass unchanged. */
static void put_spelt(buffer *out, tg_text text, const char *kept, bool double_quotes) {
    for (size_t i = 0; i < text.size; i++) {
        int code = control_at(text, &i);
        if (code >= 0 && !is_one_of(code, kept))
            put_control(out, code, "\\x");
        else if (text.data[i] == '"' && double_quotes)
            put_string(out, "\"\"");
        else
            put_char(out, text.data[i]);
    }
}

void put_visible(buffer *out, tg_text text) {
    put_spelt(out, text, "", false);
}

static void print_escaped(FILE *stream, const char *prefix, const char *string, const char *end) {
    buffer out = {0};
    put_string(&out, prefix);
    put_visible(&out, text_of(string));
    put_string(&out, end);
    fwrite(out.data, 1, out.size, stream);
    free(out.data);
}

void print_visible(FILE *stream, const char *string) {
    print_escaped(stream, "", string, "");
}

void print_line(FILE *stream, const char *prefix, const char *string) {
    print_escaped(stream, prefix, string, "\n");
}

/* How many bytes from `at` on are in `set`. */
static size_t span(tg_text text, size_t at, const char *set) {
    size_t end = at;
    while (end < text.size && is_one_of(text.data[end], set))
        end++;
    return end - at;
}

/* A signed number, such as the label -1, is harmless and stays as it is. */
static bool starts_formula(tg_text text) {
    size_t at = span(text, 0, " \t\r\n");
    if (at == text.size || !is_one_of(text.data[at], "=+-@"))
        return false;
    size_t digits = span(text, at + 1, "0123456789.");
    return !(is_one_of(text.data[at], "+-") && digits && at + 1 + digits == text.size);
}

/* In CSV, a semicolon is quoted too, because many spreadsheets split on it. */
static bool needs_quotes(tg_text text, char separator) {
    if (separator == '\t')
        return text.size && text.data[0] == '"';
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] <= ';' && is_one_of(text.data[i], "\",;\t\n\r"))
            return true;
    return false;
}

void put_cell(buffer *out, tg_text text, char separator) {
    bool quoted = needs_quotes(text, separator);
    if (quoted)
        put_char(out, '"');
    if (starts_formula(text))
        put_char(out, '\'');
    put_spelt(out, text, separator == '\t' ? "" : "\t\n\r", quoted);
    if (quoted)
        put_char(out, '"');
}

void put_json_string(buffer *out, tg_text text) {
    put_char(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        int code = control_at(text, &i);
        if (code >= 0) {
            put_control(out, code, "\\u00");
            continue;
        }
        if (text.data[i] == '"' || text.data[i] == '\\')
            put_char(out, '\\');
        put_char(out, text.data[i]);
    }
    put_char(out, '"');
}

/* XML forbids U+FFFE and U+FFFF. */
static bool is_noncharacter_at(tg_text text, size_t at) {
    return text.size - at >= 3 && memcmp(text.data + at, "\xef\xbf", 2) == 0 &&
           (unsigned char)text.data[at + 2] >= 0xbe;
}

void put_markup(buffer *out, tg_text text) {
    for (size_t i = 0; i < text.size; i++) {
        int code = control_at(text, &i);
        if (code >= 0) {
            put_control(out, code, "\\x");
        } else if (is_noncharacter_at(text, i)) {
            put_string(out, "\uFFFD");
            i += 2;
        } else if (is_one_of(text.data[i], "&<>\"'")) {
            put_format(out, "&#%d;", text.data[i]);
        } else {
            put_char(out, text.data[i]);
        }
    }
}

void put_token(buffer *out, tg_text text) {
    for (size_t i = 0; i < text.size; i++)
        put_char(out, control_at(text, &i) >= 0 || text.data[i] == ' ' ? '_' : text.data[i]);
    put_bytes(out, "_", text.size == 0);
}
