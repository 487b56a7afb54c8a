/* Regular expressions, compiled to machine code by PCRE2. */
#pragma once

#include "text/subword/spec.h"
#include "text/subword/work.h"

/* The insides of character classes, as the `tokenizers` library means \s and \w. PCRE2's own \s
 * adds U+180E, and its \w depends on the version. */
#define TG_PATTERN_SPACE "\\t-\\r\\x{85}\\p{Z}"
#define TG_PATTERN_WORD \
    "\\p{L}\\p{M}\\p{Nd}\\p{Nl}\\p{Pc}\\x{200C}\\x{200D}\\x{24B6}-\\x{24E9}" \
    "\\x{1F130}-\\x{1F149}\\x{1F150}-\\x{1F169}\\x{1F170}-\\x{1F189}"

/* Free the result with pcre2_code_free. */
TG_MUST_USE tg_status tg_pattern_compile(tg_spec *spec, tg_text pattern, bool is_literal,
                                         pcre2_code **out);

/* Finds the first match at or after `from`. Without one, `start` and `end` are the text's size. */
TG_MUST_USE tg_status tg_pattern_find(const pcre2_code *pattern, tg_text text, size_t from,
                                      size_t *start, size_t *end, tg_subword_work *work);
