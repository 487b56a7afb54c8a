#include "text/subword/charsmap.h"

#include "text/subword/characters.h"

/* The `tokenizers` library looks up a grapheme whole only if it is shorter than this. */
enum { WHOLE_GRAPHEME_BYTES = 6 };

static uint32_t little_endian(const uint8_t *bytes) {
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* ---- The double array ----
 * A node's unit holds its label in bits 0-7, whether a key ends there in bit 8, and its children's
 * offset in bits 10-31, which bit 9 scales by 256. A unit with bit 31 set holds a key's value. */

static const uint32_t VALUE_BIT = UINT32_C(1) << 31;

static uint32_t unit_at(const tg_charsmap *map, size_t index) {
    return index < map->unit_count ? little_endian(map->units + 4 * index) : UINT32_MAX;
}

static size_t children_offset(uint32_t unit) {
    return (size_t)(unit >> 10) << (unit & 0x200 ? 8 : 0);
}

/* An offset that is not the start of a character counts as no entry. */
static const char *replacement_at(const tg_charsmap *map, size_t offset) {
    tg_text all = map->replacements;
    return offset < all.size && !tg_is_continuation(all.data[offset]) ? all.data + offset : NULL;
}

/* The replacement of the shortest key that `text` starts with, or NULL. The library lets it stand
 * for the whole of `text`, where SentencePiece would take the longest key and keep the rest. */
static const char *look_up(const tg_charsmap *map, tg_text text) {
    size_t node = children_offset(unit_at(map, 0));
    for (size_t at = 0; at < text.size && text.data[at]; at++) {
        uint8_t label = (uint8_t)text.data[at];
        node ^= label;
        uint32_t unit = unit_at(map, node);
        if ((unit & (VALUE_BIT | 0xFF)) != label)
            return NULL;
        node ^= children_offset(unit);
        if (unit & 0x100)
            return replacement_at(map, unit_at(map, node) & ~VALUE_BIT);
    }
    return NULL;
}

/* ---- Reading ---- */

/* Returns the bytes written, or 0 if `text` is not base64. */
static size_t decode_base64(tg_text text, uint8_t *out) {
    static const char digits[64] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t size = 0;
    uint32_t bits = 0, bit_count = 0;
    for (size_t at = 0; at < text.size && text.data[at] != '='; at++) {
        const char *digit = memchr(digits, text.data[at], sizeof digits);
        if (!digit)
            return 0;
        bits = bits << 6 | (uint32_t)(digit - digits);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            out[size++] = (uint8_t)(bits >> bit_count);
        }
    }
    return size;
}

/* The bytes are: the double array's size, the double array, the replacements. */
tg_status tg_charsmap_read(tg_spec *spec, tg_text base64, tg_charsmap *map) {
    /* Longer than the decoded bytes, so a NUL follows the last replacement. */
    TG_CHECK(TG_NEW(map->bytes, base64.size + 4, spec->error));
    size_t size = decode_base64(base64, map->bytes), array_size = little_endian(map->bytes);
    if (size < 4 || array_size > size - 4)
        return tg_spec_malformed(spec, "%s is cut short or not base64", "precompiled_charsmap");
    map->units = map->bytes + 4;
    map->unit_count = array_size / 4;
    map->replacements = (tg_text){(const char *)map->units + array_size, size - 4 - array_size};
    if (!tg_is_utf8(map->replacements))
        return tg_spec_malformed(spec, "%s holds text that is not UTF-8", "precompiled_charsmap");

    for (int byte = ' '; byte <= '~'; byte++)
        map->keeps[byte] = !look_up(map, (tg_text){&(char){(char)byte}, 1});
    return TG_OK;
}

/* ---- Mapping ---- */

static size_t grapheme_end(tg_text text, size_t at) {
    int32_t state = 0, previous = tg_next_character(text, &at);
    for (size_t next = at; at < text.size; at = next) {
        int32_t character = tg_next_character(text, &next);
        if (utf8proc_grapheme_break_stateful(previous, character, &state))
            break;
        previous = character;
    }
    return at;
}

/* The end of a run of one-byte graphemes that stay as they are. */
static size_t kept_run_end(const tg_charsmap *map, tg_text text, size_t start) {
    size_t end = start;
    while (end < text.size && map->keeps[(uint8_t)text.data[end]])
        end++;
    bool may_take_mark = end > start && end < text.size && !tg_is_ascii_byte(text.data[end]);
    return may_take_mark ? end - 1 : end;
}

static tg_status map_grapheme(const tg_charsmap *map, tg_text grapheme, size_t limit,
                              tg_buffer *out, tg_error *error) {
    bool is_cluster = grapheme.size > tg_character_size(grapheme.data[0]);
    const char *whole =
        is_cluster && grapheme.size < WHOLE_GRAPHEME_BYTES ? look_up(map, grapheme) : NULL;
    if (whole)
        return tg_buffer_append(out, whole, strlen(whole), error);
    for (size_t at = 0; at < grapheme.size && out->size <= limit;) {
        tg_text character = {grapheme.data + at, tg_character_size(grapheme.data[at])};
        const char *replacement = look_up(map, character);
        tg_text result = replacement ? tg_span(replacement) : character;
        TG_CHECK(tg_buffer_append(out, result.data, result.size, error));
        at += character.size;
    }
    return TG_OK;
}

tg_status tg_charsmap_apply(const tg_charsmap *map, tg_text text, size_t limit, tg_buffer *out,
                            tg_error *error) {
    for (size_t at = 0, end; at < text.size && out->size <= limit; at = end) {
        end = kept_run_end(map, text, at);
        if (end > at) {
            TG_CHECK(tg_buffer_append(out, text.data + at, end - at, error));
        } else {
            end = grapheme_end(text, at);
            TG_CHECK(map_grapheme(map, tg_text_between(text, at, end), limit, out, error));
        }
    }
    return TG_OK;
}
