/* Running texts through a tokenizer's stages. */
#include "base/threads.h"
#include "text/subword/characters.h"
#include "text/subword/stages.h"

enum {
    BYTES_PER_TOKEN = 8, /* more than most text needs, so the first prefix usually suffices */
    PREFIX_GROWTH = 4,
    MIN_SHARE_TEXTS = 32,
    SHARES_PER_THREAD = 8
};

/* ---- The stages ---- */

static tg_status encode_normalized(const tg_tokenizer *tokenizer, tg_text text, bool is_text_start,
                                   tg_subword_work *work) {
    for (tg_added_scan scan = {text}; !tg_work_is_full(work); is_text_start = false) {
        TG_CHECK(tg_added_tokens_next(&tokenizer->normalized_tokens, &scan, work));
        TG_CHECK(tg_pre_tokenize(&tokenizer->pre_tokenizer, &tokenizer->model, scan.plain,
                                 is_text_start, work));
        if (scan.id < 0)
            break;
        TG_CHECK(tg_work_emit(work, scan.id));
    }
    return TG_OK;
}

static tg_status encode_raw(const tg_tokenizer *tokenizer, tg_text text, tg_subword_work *work) {
    if (!tg_is_utf8(text)) {
        TG_CHECK(tg_map_characters(text, tg_put_character, &work->repaired, work->error));
        text = (tg_text){work->repaired.data, work->repaired.size};
    }
    bool is_text_start = true;
    for (tg_added_scan scan = {text}; !tg_work_is_full(work); is_text_start = false) {
        TG_CHECK(tg_added_tokens_next(&tokenizer->raw_tokens, &scan, work));
        TG_CHECK(tg_normalize(&tokenizer->normalizer, &scan.plain, work));
        TG_CHECK(encode_normalized(tokenizer, scan.plain, is_text_start, work));
        if (scan.id < 0)
            break;
        TG_CHECK(tg_work_emit(work, scan.id));
    }
    return TG_OK;
}

/* ---- Reading only the start of a long text ----
 * In the usual tokenizers nothing reaches across a lone space between two letters, so the ids of
 * the text before such a space are the first ids of the whole text. */

static bool keeps_words_apart(const tg_tokenizer *tokenizer) {
    return tokenizer->pre_tokenizer.splits_at_spaces && !tokenizer->normalizer.joins_words &&
           !tokenizer->raw_tokens.spans_words && !tokenizer->normalized_tokens.spans_words;
}

/* A letter that no normal form turns into a space, and that takes no space into its grapheme. */
static bool is_plain_letter(int32_t character) {
    const utf8proc_property_t *property = utf8proc_get_property(character);
    return property->category >= UTF8PROC_CATEGORY_LU &&
           property->category <= UTF8PROC_CATEGORY_LO && !property->decomp_type &&
           property->boundclass != UTF8PROC_BOUNDCLASS_PREPEND;
}

/* The first such space at or after `from`, which is positive; without one, the text's size. */
static size_t next_word_gap(tg_text text, size_t from) {
    for (size_t at = from; at + 1 < text.size; at++) {
        size_t before = at, after = at + 1;
        if (text.data[at] == ' ' && is_plain_letter(tg_previous_character(text, &before)) &&
            is_plain_letter(tg_next_character(text, &after)))
            return at;
    }
    return text.size;
}

/* Emits the text's ids, or at least its first `room` + 1, from ever longer prefixes. */
static tg_status encode_start(const tg_tokenizer *tokenizer, tg_text text, size_t room,
                              tg_subword_work *work) {
    size_t first = work->id_count, end = text.size;
    work->id_limit = first + TG_MIN(room, SIZE_MAX - first);
    if (room < text.size / BYTES_PER_TOKEN && keeps_words_apart(tokenizer))
        end = next_word_gap(text, (room + 1) * BYTES_PER_TOKEN);
    for (;; end = next_word_gap(text, PREFIX_GROWTH * end)) {
        work->id_count = first;
        TG_CHECK(encode_raw(tokenizer, tg_text_between(text, 0, end), work));
        if (end == text.size || tg_work_is_full(work))
            return TG_OK;
    }
}

/* ---- A batch ---- */

/* A run of texts that one thread encodes. */
typedef struct {
    size_t first, end;
    size_t cut_count;
    int32_t *ids;
    tg_status status;
    tg_error error;
} share;

static tg_status emit_special(const tg_special_ids *special, tg_subword_work *work) {
    for (size_t i = 0; i < special->count; i++)
        TG_CHECK(tg_work_emit(work, special->ids[i]));
    return TG_OK;
}

/* Sets sizes[i] for each text i of the share. A text's own ids may number `room`. */
static tg_status encode_share(const tg_tokenizer *tokenizer, const tg_text *texts, size_t room,
                              share *part, size_t *sizes) {
    tg_status status = TG_OK;
    tg_subword_work work = {.error = &part->error};
    for (size_t i = part->first; i < part->end; i++) {
        size_t start = work.id_count;
        TG_TRY(emit_special(&tokenizer->post_processor.before, &work));
        TG_TRY(encode_start(tokenizer, texts[i].size ? texts[i] : (tg_text){"", 0}, room, &work));
        if (tg_work_is_full(&work)) {
            work.id_count = work.id_limit;
            part->cut_count++;
        }
        TG_TRY(emit_special(&tokenizer->post_processor.after, &work));
        sizes[i] = work.id_count - start;
    }
    part->ids = work.ids;
    work.ids = NULL;
done:
    tg_work_free(&work);
    return status;
}

/* Turns the sizes in start[1..] into offsets, and joins the shares' ids. */
static tg_status join_shares(const share *shares, size_t share_count, tg_lists *lists,
                             tg_error *error) {
    for (size_t s = 0; s < share_count; s++)
        if (shares[s].status != TG_OK)
            return tg_fail(error, shares[s].status, "%s", shares[s].error.message);
    for (size_t i = 0; i < lists->count; i++)
        lists->start[i + 1] += lists->start[i];
    TG_CHECK(TG_NEW(lists->ids, lists->start[lists->count], error));
    for (size_t s = 0; s < share_count; s++) {
        size_t start = lists->start[shares[s].first], end = lists->start[shares[s].end];
        if (end > start)
            memcpy(lists->ids + start, shares[s].ids, (end - start) * sizeof *lists->ids);
    }
    return TG_OK;
}

tg_status tg_tokenizer_encode(const tg_tokenizer *tokenizer, const tg_text *texts, size_t count,
                              size_t max_tokens, int threads, tg_lists *out, size_t *cut_count,
                              tg_error *error) {
    size_t special = tokenizer->post_processor.before.count + tokenizer->post_processor.after.count;
    if (max_tokens <= special)
        return tg_fail(error, TG_ERROR_ARGUMENT,
                       "a limit of %zu tokens leaves no room for text; use at least %zu",
                       max_tokens, special + 1);
    threads = tg_thread_count(threads);
    size_t share_count =
        TG_MIN(TG_CEIL_DIV(count, MIN_SHARE_TEXTS), (size_t)threads * SHARES_PER_THREAD);
    tg_status status;
    tg_lists lists = {.count = count};
    share *shares;
    TG_CHECK(TG_NEW(shares, share_count, error));
    TG_TRY(TG_NEW(lists.start, count + 1, error));

    size_t cut = 0;
#pragma omp parallel for num_threads(threads) if (share_count > 1) schedule(dynamic) reduction(+ : cut)
    for (size_t s = 0; s < share_count; s++) {
        share *part = &shares[s];
        part->first = count * s / share_count;
        part->end = count * (s + 1) / share_count;
        part->status = encode_share(tokenizer, texts, max_tokens - special, part, lists.start + 1);
        cut += part->cut_count;
    }
    TG_TRY(join_shares(shares, share_count, &lists, error));
    *out = lists;
    lists = (tg_lists){0};
    if (cut_count)
        *cut_count = cut;
done:
    for (size_t s = 0; s < share_count; s++)
        free(shares[s].ids);
    free(shares);
    tg_lists_free(&lists);
    return status;
}
