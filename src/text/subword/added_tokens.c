#include "text/subword/added_tokens.h"

#include "text/subword/characters.h"
#include "text/subword/pattern.h"

typedef struct tg_added_token {
    int32_t id;
    bool is_single_word;    /* it does not count inside a word */
    bool takes_left_space;  /* lstrip */
    bool takes_right_space; /* rstrip */
} added_token;

/* ---- Finding ---- */

/* Whether the character before `start` or the one at `end` belongs to a word. */
static tg_status touches_word(const tg_added_tokens *added, tg_text text, size_t start, size_t end,
                              bool *touches, tg_subword_work *work) {
    size_t before = start, after = end;
    if (start > 0)
        tg_previous_character(text, &before);
    if (end < text.size)
        tg_next_character(text, &after);
    tg_text sides[] = {tg_text_between(text, before, start), tg_text_between(text, end, after)};
    *touches = false;
    for (size_t i = 0; i < TG_COUNT(sides); i++) {
        size_t match_start, match_end;
        TG_CHECK(
            tg_pattern_find(added->word_character, sides[i], 0, &match_start, &match_end, work));
        *touches |= match_start < match_end;
    }
    return TG_OK;
}

/* Reports the token that ends at `searched`. It may lie in white space that the last one took. */
static void take(const added_token *token, size_t start, tg_added_scan *scan) {
    scan->id = token->id;
    scan->plain = tg_text_between(scan->text, scan->taken, TG_MAX(start, scan->taken));
    if (token->takes_left_space)
        scan->plain.size = tg_skip_white_space_back(scan->plain, scan->plain.size);
    scan->taken = token->takes_right_space
                      ? tg_skip_white_space(scan->text, TG_MAX(scan->searched, scan->taken))
                      : scan->searched;
}

tg_status tg_added_tokens_next(const tg_added_tokens *added, tg_added_scan *scan,
                               tg_subword_work *work) {
    tg_text text = scan->text;
    for (size_t start = scan->searched; added->count && start < text.size;) {
        int32_t index;
        size_t size = 0;
        if (added->starts_token[(uint8_t)text.data[start]])
            size = tg_trie_longest(&added->spellings, TG_TRIE_ROOT,
                                   tg_text_between(text, start, text.size), &index);
        if (!size) {
            start++;
            continue;
        }
        scan->searched = start + size;
        bool is_inside_word = false;
        if (added->tokens[index].is_single_word)
            TG_CHECK(touches_word(added, text, start, scan->searched, &is_inside_word, work));
        if (!is_inside_word) {
            take(&added->tokens[index], start, scan);
            return TG_OK;
        }
        start = scan->searched;
    }
    scan->id = -1;
    scan->plain = tg_text_between(text, scan->taken, text.size);
    return TG_OK;
}

/* ---- Reading ---- */

static tg_status add(tg_spec *spec, const json_t *json, tg_text spelling, tg_added_tokens *added) {
    if (!spelling.size)
        return TG_OK;
    added_token token = {.is_single_word = tg_spec_flag(json, "single_word", false),
                         .takes_left_space = tg_spec_flag(json, "lstrip", false),
                         .takes_right_space = tg_spec_flag(json, "rstrip", false)};
    TG_CHECK(tg_spec_id(spec, json_object_get(json, "id"), &token.id));
    TG_CHECK(tg_trie_add(spec, &added->spellings, spelling, (int32_t)added->count));
    TG_CHECK(TG_RESERVE(added->tokens, added->capacity, added->count + 1, spec->error));
    added->tokens[added->count++] = token;
    added->starts_token[(uint8_t)spelling.data[0]] = true;
    added->spans_words |= tg_has_byte(spelling, ' ');

    static const char word[] = "[" TG_PATTERN_WORD "]";
    if (!token.is_single_word || added->word_character)
        return TG_OK;
    return tg_pattern_compile(spec, tg_span(word), false, &added->word_character);
}

tg_status tg_added_tokens_read(tg_spec *spec, json_t *json, const tg_normalizer *normalizer,
                               tg_added_tokens *raw, tg_added_tokens *normalized) {
    if (!tg_spec_is_absent(json) && !json_is_array(json))
        return tg_spec_malformed(spec, "%s is not a list", "added_tokens");
    tg_status status = TG_OK;
    tg_subword_work work = {.error = spec->error};
    for (size_t i = 0; i < json_array_size(json); i++) {
        json_t *token = json_array_get(json, i);
        tg_text spelling;
        int is_normalized;
        TG_TRY(tg_spec_unpack(spec, token, "an added token", "{s:s%, s:b}", "content",
                              &spelling.data, &spelling.size, "normalized", &is_normalized));
        if (is_normalized)
            TG_TRY(tg_normalize(normalizer, &spelling, &work));
        TG_TRY(add(spec, token, spelling, is_normalized ? normalized : raw));
    }
done:
    tg_work_free(&work);
    return status;
}

void tg_added_tokens_free(tg_added_tokens *added) {
    free(added->tokens);
    free(added->spellings.slots);
    pcre2_code_free(added->word_character);
}
