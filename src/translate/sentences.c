#include "translate/sentences.h"

#include <string.h>
#include <strings.h>

#include "text/subword/characters.h"

/* A paraphrase keeps at least one in KEPT_PARTS of its sentence's runs of bytes. */
enum { RUN_BYTES = 4, KEPT_PARTS = 4, SHORTEST_JUDGED = 16 };

static bool is_one_of(char byte, const char *set) {
    return byte && strchr(set, byte);
}

static utf8proc_category_t category_at(tg_text text, size_t *at) {
    return utf8proc_category(tg_next_character(text, at));
}

bool tg_has_letters(tg_text text) {
    for (size_t at = 0; at < text.size;) {
        utf8proc_category_t category = category_at(text, &at);
        if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO)
            return true;
    }
    return false;
}

static bool holds_run(tg_text text, const char *run) {
    for (size_t at = 0; at + RUN_BYTES <= text.size; at++)
        if (strncasecmp(text.data + at, run, RUN_BYTES) == 0)
            return true;
    return false;
}

bool tg_has_strayed(tg_text sentence, tg_text paraphrase) {
    if (sentence.size < SHORTEST_JUDGED)
        return false;
    size_t runs = sentence.size - RUN_BYTES + 1, kept = 0;
    for (size_t at = 0; at < runs; at++)
        kept += holds_run(paraphrase, sentence.data + at);
    return KEPT_PARTS * kept < runs;
}

/* Whether a full stop after this word is part of it: "J.", "e.g.", "Mr.". */
static bool is_abbreviation(tg_text word) {
    if (tg_is_listed(word, "mr mrs ms dr prof st vs fig", " "))
        return true;
    return (word.size == 1 || (word.size > 1 && word.data[word.size - 2] == '.')) &&
           tg_has_letters(tg_text_between(word, word.size - 1, word.size));
}

static bool closes_sentence(tg_text word) {
    while (word.size > 1 && is_one_of(word.data[word.size - 1], "\"')]"))
        word.size--;
    char last = word.data[--word.size];
    return last == '.' ? !is_abbreviation(word) : is_one_of(last, "!?");
}

/* Many texts are all in lower case, so capitals are asked for only after a line break, which may
 * be no more than the end of a wrapped line. Spaced-out marks such as ". . ." stay together. */
static bool divides(tg_text word, tg_text gap, tg_text after) {
    size_t at = 0;
    if (tg_has_byte(gap, '\n') && category_at(after, &at) != UTF8PROC_CATEGORY_LL)
        return true;
    return closes_sentence(word) && !is_one_of(*after.data, ".!?,)");
}

/* The end of the word at `at`, looking no further than just past the limit. */
static size_t skip_word(tg_text text, size_t at) {
    for (size_t next = at; at < text.size && at <= TG_SENTENCE_BYTES; at = next)
        if (tg_is_white_space(tg_next_character(text, &next)))
            break;
    return at;
}

static size_t sentence_end(tg_text text) {
    size_t last_word = 0, last_clause = 0;
    for (size_t start = 0, end; (end = skip_word(text, start)) <= TG_SENTENCE_BYTES;) {
        size_t next = tg_skip_white_space(text, end);
        if (end == start || next == text.size ||
            divides(tg_text_between(text, start, end), tg_text_between(text, end, next),
                    tg_text_between(text, next, text.size)))
            return end;
        last_word = end;
        if (is_one_of(text.data[end - 1], ",;:") && end >= TG_SENTENCE_BYTES / 3)
            last_clause = end;
        start = next;
    }
    if (last_word)
        return last_clause ? last_clause : last_word;
    return tg_prefix(text, TG_SENTENCE_BYTES).size;
}

tg_sentence tg_take_sentence(tg_text *rest) {
    size_t end = sentence_end(*rest), next = tg_skip_white_space(*rest, end);
    tg_sentence sentence = {tg_text_between(*rest, 0, end), tg_text_between(*rest, end, next)};
    *rest = tg_text_between(*rest, next, rest->size);
    return sentence;
}
