#include "text/subword/normalizer.h"

#include "text/subword/characters.h"
#include "text/subword/charsmap.h"
#include "text/subword/normal_form.h"
#include "text/subword/pattern.h"

/* A text may grow to MAX_GROWTH times its size. NFKD's worst case is 11. */
enum { MAX_STEPS = 32, MAX_GROWTH = 32 };

typedef enum {
    CLEAN,
    SPACE_IDEOGRAPHS,
    NORMAL_FORM,
    DROP_NONSPACING_MARKS,
    DROP_MARKS,
    LOWERCASE,
    STRIP,
    REPLACE,
    CHARSMAP
} step_kind;

typedef struct tg_normalizer_step {
    step_kind kind;
    unsigned form;        /* NORMAL_FORM */
    bool left, right;     /* STRIP */
    pcre2_code *pattern;  /* REPLACE */
    tg_buffer content;    /* REPLACE */
    tg_charsmap charsmap; /* CHARSMAP */
} step;

/* ---- Steps that map one character at a time ---- */

/* Drops control, format and private-use characters; any white space becomes a space. */
static inline char *put_clean(char *out, int32_t character) {
    if (character >= ' ' && character <= '~')
        return tg_put_character(out, character);
    if (character == '\t' || character == '\n' || character == '\r')
        return tg_put_character(out, ' ');
    utf8proc_category_t category = utf8proc_category(character);
    if (character == TG_REPLACEMENT_CHARACTER ||
        (category >= UTF8PROC_CATEGORY_CC && category <= UTF8PROC_CATEGORY_CO))
        return out;
    return tg_put_character(out, tg_is_white_space(character) ? ' ' : character);
}

/* The library's ranges, in which extension E starts at U+2B920 rather than U+2B820. */
static bool is_ideograph(int32_t character) {
    static const int32_t ranges[][2] = {{0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},
                                        {0x20000, 0x2A6DF}, {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF},
                                        {0x2F800, 0x2FA1F}};
    for (size_t i = 0; i < TG_COUNT(ranges) && character >= ranges[i][0]; i++)
        if (character <= ranges[i][1])
            return true;
    return false;
}

static inline char *put_spaced_ideograph(char *out, int32_t character) {
    if (!is_ideograph(character))
        return tg_put_character(out, character);
    return tg_put_character(tg_put_character(tg_put_character(out, ' '), character), ' ');
}

static inline char *put_unless_nonspacing_mark(char *out, int32_t character) {
    if (character >= TG_ASCII_END && utf8proc_category(character) == UTF8PROC_CATEGORY_MN)
        return out;
    return tg_put_character(out, character);
}

static inline char *put_unless_mark(char *out, int32_t character) {
    utf8proc_category_t category = utf8proc_category(character);
    if (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME)
        return out;
    return tg_put_character(out, character);
}

static inline char *put_lowercase(char *out, int32_t character) {
    if (character < TG_ASCII_END)
        return tg_put_character(out, character | (character >= 'A' && character <= 'Z') << 5);
    if (character == 0x130) /* I with a dot above, whose lower case alone is two characters */
        return tg_put_character(tg_put_character(out, 'i'), 0x307);
    return tg_put_character(out, utf8proc_tolower(character));
}

/* ---- Applying the steps ---- */

static tg_status strip(const step *self, tg_text text, tg_buffer *out, tg_error *error) {
    size_t end = self->right ? tg_skip_white_space_back(text, text.size) : text.size;
    size_t start = self->left ? tg_skip_white_space(tg_text_between(text, 0, end), 0) : 0;
    return tg_buffer_append(out, text.data + start, end - start, error);
}

static tg_status replace(const step *self, tg_text text, size_t limit, tg_buffer *out,
                         tg_subword_work *work) {
    for (size_t at = 0, start, end; at < text.size && out->size <= limit; at = end) {
        TG_CHECK(tg_pattern_find(self->pattern, text, at, &start, &end, work));
        TG_CHECK(tg_buffer_append(out, text.data + at, start - at, work->error));
        if (start < end)
            TG_CHECK(tg_buffer_append(out, self->content.data, self->content.size, work->error));
    }
    return TG_OK;
}

/* May give up once `out` has more than `limit` bytes. */
static tg_status apply(const step *self, tg_text text, size_t limit, tg_buffer *out,
                       tg_subword_work *work) {
    out->size = 0;
    switch (self->kind) {
    case CLEAN:
        return tg_map_characters(text, put_clean, out, work->error);
    case SPACE_IDEOGRAPHS:
        return tg_map_characters(text, put_spaced_ideograph, out, work->error);
    case NORMAL_FORM:
        return tg_normal_form(text, self->form, out, work);
    case DROP_NONSPACING_MARKS:
        return tg_map_characters(text, put_unless_nonspacing_mark, out, work->error);
    case DROP_MARKS:
        return tg_map_characters(text, put_unless_mark, out, work->error);
    case LOWERCASE:
        return tg_map_characters(text, put_lowercase, out, work->error);
    case STRIP:
        return strip(self, text, out, work->error);
    case REPLACE:
        return replace(self, text, limit, out, work);
    case CHARSMAP:
        break;
    }
    return tg_charsmap_apply(&self->charsmap, text, limit, out, work->error);
}

static bool keeps_ascii(step_kind kind) {
    return kind == SPACE_IDEOGRAPHS || kind == NORMAL_FORM || kind == DROP_NONSPACING_MARKS ||
           kind == DROP_MARKS;
}

tg_status tg_normalize(const tg_normalizer *normalizer, tg_text *text, tg_subword_work *work) {
    size_t limit = MAX_GROWTH * text->size, applied = 0;
    for (size_t i = 0; i < normalizer->count && text->size; i++) {
        const step *next = &normalizer->steps[i];
        if (keeps_ascii(next->kind) && tg_ascii_prefix(*text) == text->size)
            continue;
        tg_buffer *out = &work->normalized[applied++ % 2];
        TG_CHECK(apply(next, *text, limit, out, work));
        if (out->size > limit)
            return tg_fail(work->error, TG_ERROR_UNSUPPORTED,
                           "the tokenizer's normalizer makes a text over %d times as long; "
                           "choose another encoder",
                           MAX_GROWTH);
        *text = (tg_text){out->size ? out->data : "", out->size};
    }
    return TG_OK;
}

/* ---- Reading the steps ---- */

static tg_status add(tg_spec *spec, tg_normalizer *normalizer, step next) {
    if (normalizer->count == MAX_STEPS)
        return tg_spec_unsupported(spec, "a normalizer of more than %d steps", MAX_STEPS);
    normalizer->steps[normalizer->count++] = next;
    return TG_OK;
}

static step *newest(tg_normalizer *normalizer) {
    return &normalizer->steps[normalizer->count - 1];
}

static tg_status read_bert(tg_spec *spec, const json_t *json, tg_normalizer *normalizer) {
    bool lowercase = tg_spec_flag(json, "lowercase", true);
    if (tg_spec_flag(json, "clean_text", true))
        TG_CHECK(add(spec, normalizer, (step){CLEAN}));
    if (tg_spec_flag(json, "handle_chinese_chars", true))
        TG_CHECK(add(spec, normalizer, (step){SPACE_IDEOGRAPHS}));
    if (tg_spec_flag(json, "strip_accents", lowercase)) {
        TG_CHECK(add(spec, normalizer, (step){NORMAL_FORM}));
        TG_CHECK(add(spec, normalizer, (step){DROP_NONSPACING_MARKS}));
    }
    return lowercase ? add(spec, normalizer, (step){LOWERCASE}) : TG_OK;
}

static tg_status read_replace(tg_spec *spec, json_t *json, tg_normalizer *normalizer) {
    bool is_literal = json_object_get(json_object_get(json, "pattern"), "String");
    tg_text pattern, content;
    TG_CHECK(tg_spec_unpack(spec, json, "a Replace normalizer", "{s:{s:s%}, s:s%}", "pattern",
                            is_literal ? "String" : "Regex", &pattern.data, &pattern.size,
                            "content", &content.data, &content.size));
    /* SentencePiece tokenizers replace doubled quotes and runs of spaces, which is harmless. */
    bool is_harmless =
        is_literal ? strspn(pattern.data, "`'\"") == pattern.size : tg_is(pattern.data, " {2,}");
    normalizer->joins_words |= !is_harmless;

    TG_CHECK(add(spec, normalizer, (step){REPLACE}));
    TG_CHECK(tg_pattern_compile(spec, pattern, is_literal, &newest(normalizer)->pattern));
    return tg_buffer_append(&newest(normalizer)->content, content.data, content.size, spec->error);
}

static tg_status read_charsmap(tg_spec *spec, json_t *json, tg_normalizer *normalizer) {
    tg_text base64;
    TG_CHECK(tg_spec_unpack(spec, json, "a Precompiled normalizer", "{s:s%}",
                            "precompiled_charsmap", &base64.data, &base64.size));
    TG_CHECK(add(spec, normalizer, (step){CHARSMAP}));
    tg_charsmap *map = &newest(normalizer)->charsmap;
    TG_CHECK(tg_charsmap_read(spec, base64, map));
    normalizer->joins_words |= !map->keeps[' '];
    return TG_OK;
}

static tg_status read_step(tg_spec *spec, json_t *json, const char *type, void *normalizer) {
    static const struct {
        const char *type;
        step_kind kind;
        unsigned form;
    } without_settings[] = {{"NFD", NORMAL_FORM, 0},
                            {"NFC", NORMAL_FORM, UTF8PROC_COMPOSE},
                            {"NFKD", NORMAL_FORM, UTF8PROC_COMPAT},
                            {"NFKC", NORMAL_FORM, UTF8PROC_COMPAT | UTF8PROC_COMPOSE},
                            {"StripAccents", DROP_MARKS},
                            {"Lowercase", LOWERCASE}};
    for (size_t i = 0; i < TG_COUNT(without_settings); i++)
        if (tg_is(type, without_settings[i].type))
            return add(spec, normalizer,
                       (step){without_settings[i].kind, without_settings[i].form});
    if (tg_is(type, "Strip"))
        return add(spec, normalizer,
                   (step){STRIP, .left = tg_spec_flag(json, "strip_left", true),
                          .right = tg_spec_flag(json, "strip_right", true)});
    if (tg_is(type, "BertNormalizer"))
        return read_bert(spec, json, normalizer);
    if (tg_is(type, "Replace"))
        return read_replace(spec, json, normalizer);
    if (tg_is(type, "Precompiled"))
        return read_charsmap(spec, json, normalizer);
    return tg_spec_unsupported(spec, "the normalizer \"%.60s\"", type);
}

tg_status tg_normalizer_read(tg_spec *spec, json_t *json, tg_normalizer *normalizer) {
    TG_CHECK(TG_NEW(normalizer->steps, MAX_STEPS, spec->error));
    return tg_spec_read_steps(spec, json, "normalizers", read_step, normalizer);
}

void tg_normalizer_free(tg_normalizer *normalizer) {
    for (size_t i = 0; i < normalizer->count; i++) {
        pcre2_code_free(normalizer->steps[i].pattern);
        free(normalizer->steps[i].content.data);
        free(normalizer->steps[i].charsmap.bytes);
    }
    free(normalizer->steps);
}
