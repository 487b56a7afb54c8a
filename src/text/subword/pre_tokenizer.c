#include "text/subword/pre_tokenizer.h"

#include "text/subword/characters.h"
#include "text/subword/pattern.h"

#define SPACE TG_PATTERN_SPACE
#define WORD TG_PATTERN_WORD
#define PUNCTUATION "!-/:-@\\[-`{-~\\p{P}" /* in ASCII, symbols count too */

/* Each match is a word. */
static const char BERT_WORDS[] = "[^" SPACE PUNCTUATION "]+|[" PUNCTUATION "]";
static const char WHITESPACE_WORDS[] = "[" WORD "]+|[^" WORD SPACE "]+";
static const char WHITESPACE_SPLIT_WORDS[] = "[^" SPACE "]+";
static const char BYTE_LEVEL_WORDS[] = "'(?:[stmd]|re|ve|ll)| ?\\p{L}+| ?\\p{N}+"
                                       "| ?[^" SPACE "\\p{L}\\p{N}]+"
                                       "|[" SPACE "]+(?![^" SPACE "])|[" SPACE "]+";

typedef enum { PREPEND_NEVER, PREPEND_FIRST, PREPEND_ALWAYS } prepend_scheme;

/* Marks the text's spaces and its start, then cuts it by `words` or before each mark. */
typedef struct tg_pre_tokenizer_step {
    char mark[4]; /* one character that stands for a space, or none */
    size_t mark_size;
    prepend_scheme prepend;
    pcre2_code *words;
    bool splits_at_marks;
} step;

/* ---- Splitting ---- */

typedef struct {
    const tg_pre_tokenizer *pre_tokenizer;
    const tg_piece_model *model;
    tg_subword_work *work;
} pipeline;

static tg_status mark_spaces(const step *self, bool is_text_start, tg_text *text, tg_buffer *out,
                             tg_error *error) {
    TG_CHECK(TG_RESERVE(out->data, out->capacity, (text->size + 1) * self->mark_size, error));
    bool is_marked = text->data[0] == ' ' || (text->size >= self->mark_size &&
                                              memcmp(text->data, self->mark, self->mark_size) == 0);
    bool wants_mark =
        self->prepend == PREPEND_ALWAYS || (self->prepend == PREPEND_FIRST && is_text_start);
    char *end = out->data;
    if (wants_mark && !is_marked)
        end = mempcpy(end, self->mark, self->mark_size);
    for (size_t at = 0; at < text->size; at++) {
        if (text->data[at] == ' ')
            end = mempcpy(end, self->mark, self->mark_size);
        else
            *end++ = text->data[at];
    }
    *text = (tg_text){out->data, (size_t)(end - out->data)};
    return TG_OK;
}

/* The next word at or after `from`. It is empty if none is left. */
static tg_status find_word(const step *self, tg_text text, size_t from, size_t *start, size_t *end,
                           tg_subword_work *work) {
    if (self->words)
        return tg_pattern_find(self->words, text, from, start, end, work);
    *start = from;
    *end = text.size;
    for (size_t at = from + 1; self->splits_at_marks && at + self->mark_size <= text.size; at++) {
        if (text.data[at] == self->mark[0] &&
            memcmp(text.data + at, self->mark, self->mark_size) == 0) {
            *end = at;
            break;
        }
    }
    return TG_OK;
}

/* Runs step `level` on text that is not empty, and the later steps on each of its words. */
static tg_status split(const pipeline *run, size_t level, tg_text text, bool is_text_start) {
    tg_subword_work *work = run->work;
    if (level == run->pre_tokenizer->count)
        return run->model->encode(run->model, text, work);
    const step *self = &run->pre_tokenizer->steps[level];
    if (self->mark_size)
        TG_CHECK(mark_spaces(self, is_text_start, &text, &work->rewritten[level], work->error));
    for (size_t at = 0, start, end; at < text.size && !tg_work_is_full(work); at = end) {
        TG_CHECK(find_word(self, text, at, &start, &end, work));
        if (start < end)
            TG_CHECK(split(run, level + 1, tg_text_between(text, start, end),
                           is_text_start && start == 0));
    }
    return TG_OK;
}

tg_status tg_pre_tokenize(const tg_pre_tokenizer *pre_tokenizer, const tg_piece_model *model,
                          tg_text text, bool is_text_start, tg_subword_work *work) {
    return text.size ? split(&(pipeline){pre_tokenizer, model, work}, 0, text, is_text_start)
                     : TG_OK;
}

/* ---- Reading ---- */

static tg_status compile_words(tg_spec *spec, const char *pattern, step *self) {
    return tg_pattern_compile(spec, tg_span(pattern), false, &self->words);
}

static tg_status read_byte_level(tg_spec *spec, const json_t *json, step *self) {
    if (tg_spec_flag(json, "add_prefix_space", true))
        *self = (step){.mark = " ", .mark_size = 1, .prepend = PREPEND_ALWAYS};
    return tg_spec_flag(json, "use_regex", true) ? compile_words(spec, BYTE_LEVEL_WORDS, self)
                                                 : TG_OK;
}

/* Old files have add_prefix_space; new ones have prepend_scheme and split. */
static tg_status read_metaspace(tg_spec *spec, json_t *json, step *self) {
    const char *mark, *scheme = tg_spec_flag(json, "add_prefix_space", true) ? "always" : "never";
    size_t size;
    TG_CHECK(tg_spec_unpack(spec, json, "the Metaspace pre-tokenizer", "{s:s%, s?s}", "replacement",
                            &mark, &size, "prepend_scheme", &scheme));
    if (size != tg_character_size(mark[0]))
        return tg_spec_malformed(spec, "the Metaspace mark \"%.60s\" is not one character", mark);
    memcpy(self->mark, mark, size);
    self->mark_size = size;
    self->splits_at_marks = tg_spec_flag(json, "split", true);
    if (tg_is(scheme, "always"))
        self->prepend = PREPEND_ALWAYS;
    else if (tg_is(scheme, "first"))
        self->prepend = PREPEND_FIRST;
    else if (!tg_is(scheme, "never"))
        return tg_spec_unsupported(spec, "the prepend_scheme \"%.60s\"", scheme);
    return TG_OK;
}

static tg_status read_step(tg_spec *spec, json_t *json, const char *type, void *target) {
    tg_pre_tokenizer *all = target;
    if (all->is_byte_level)
        return tg_spec_unsupported(spec, "the pre-tokenizer \"%.60s\" after ByteLevel", type);
    if (all->count == TG_MAX_PRE_TOKENIZERS)
        return tg_spec_unsupported(spec, "a pre-tokenizer of more than %zu steps", all->count);
    step *self = &all->steps[all->count++];
    if (tg_is(type, "BertPreTokenizer"))
        return compile_words(spec, BERT_WORDS, self);
    if (tg_is(type, "Whitespace"))
        return compile_words(spec, WHITESPACE_WORDS, self);
    if (tg_is(type, "WhitespaceSplit"))
        return compile_words(spec, WHITESPACE_SPLIT_WORDS, self);
    if (tg_is(type, "Metaspace"))
        return read_metaspace(spec, json, self);
    if (!tg_is(type, "ByteLevel"))
        return tg_spec_unsupported(spec, "the pre-tokenizer \"%.60s\"", type);
    all->is_byte_level = true;
    return read_byte_level(spec, json, self);
}

tg_status tg_pre_tokenizer_read(tg_spec *spec, json_t *json, tg_pre_tokenizer *out) {
    TG_CHECK(TG_NEW(out->steps, TG_MAX_PRE_TOKENIZERS, spec->error));
    TG_CHECK(tg_spec_read_steps(spec, json, "pretokenizers", read_step, out));
    out->splits_at_spaces = out->steps[0].words || out->steps[0].splits_at_marks;
    for (size_t i = 0; i < out->count; i++)
        out->needs_text_start |= out->steps[i].prepend == PREPEND_FIRST;
    return TG_OK;
}

void tg_pre_tokenizer_free(tg_pre_tokenizer *pre_tokenizer) {
    for (size_t i = 0; i < pre_tokenizer->count; i++)
        pcre2_code_free(pre_tokenizer->steps[i].words);
    free(pre_tokenizer->steps);
}
