#include "text/subword/pattern.h"

typedef struct {
    char text[128];
} reason;

static reason reason_for(int code) {
    reason result = {""};
    pcre2_get_error_message(code, (PCRE2_UCHAR *)result.text, sizeof result.text);
    return result;
}

tg_status tg_pattern_compile(tg_spec *spec, tg_text pattern, bool is_literal, pcre2_code **out) {
    /* The files are written for Oniguruma, where ^ and $ match at every line. */
    uint32_t syntax =
        is_literal ? PCRE2_LITERAL : PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C;
    int code;
    size_t offset;
    *out = pcre2_compile((PCRE2_SPTR)pattern.data, pattern.size, PCRE2_UTF | syntax, &code, &offset,
                         NULL);
    if (!*out)
        return tg_spec_unsupported(spec, "the pattern \"%.80s\" (%s)", pattern.data,
                                   reason_for(code).text);
    uint32_t matches_empty;
    pcre2_pattern_info(*out, PCRE2_INFO_MATCHEMPTY, &matches_empty);
    if (matches_empty)
        return tg_spec_unsupported(spec, "the pattern \"%.80s\" (it matches empty text)",
                                   pattern.data);
    pcre2_jit_compile(*out, PCRE2_JIT_COMPLETE); /* where this fails, PCRE2 interprets */
    return TG_OK;
}

tg_status tg_pattern_find(const pcre2_code *pattern, tg_text text, size_t from, size_t *start,
                          size_t *end, tg_subword_work *work) {
    if (!work->match && !(work->match = pcre2_match_data_create(1, NULL)))
        return tg_out_of_memory(work->error);
    int code = pcre2_match(pattern, (PCRE2_SPTR)text.data, text.size, from,
                           PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, work->match, NULL);
    *start = *end = text.size;
    if (code == PCRE2_ERROR_NOMATCH)
        return TG_OK;
    const size_t *span = pcre2_get_ovector_pointer(work->match);
    /* Before PCRE2 10.38, \K in an assertion could put the start of a match anywhere. */
    if (code >= 0 && (span[0] < from || span[1] <= span[0]))
        code = PCRE2_ERROR_BADOFFSET;
    if (code < 0)
        return tg_fail(work->error, TG_ERROR_UNSUPPORTED,
                       "a pattern of the tokenizer failed on a text (%s); choose another encoder",
                       reason_for(code).text);
    *start = span[0];
    *end = span[1];
    return TG_OK;
}
