/* Byte-level BPE: start from a word's bytes, and keep merging the neighbours whose pair has the
 * lowest rank, leftmost first. A heap of pairs makes that O(n log n). */
#include "text/subword/characters.h"
#include "text/subword/piece_model.h"

static const uint32_t NONE = UINT32_MAX;

/* A token of the word, in a list linked by position. */
typedef struct {
    int32_t id;
    uint32_t previous, next;
    uint32_t rank; /* of its merge with the next symbol; NONE without one, or once it is gone */
    int32_t merged_id;
} symbol;

typedef struct {
    symbol *symbols;
    uint64_t *heap; /* rank << 32 | position; stale once the symbol's rank has changed */
    size_t heap_size;
} word_state;

static void heap_push(word_state *word, uint64_t key) {
    size_t at = word->heap_size++;
    for (; at > 0 && word->heap[(at - 1) / 2] > key; at = (at - 1) / 2)
        word->heap[at] = word->heap[(at - 1) / 2];
    word->heap[at] = key;
}

static uint64_t heap_pop(word_state *word) {
    uint64_t *heap = word->heap, lowest = heap[0], key = heap[--word->heap_size];
    size_t at = 0;
    for (size_t child = 1; child < word->heap_size; at = child, child = 2 * at + 1) {
        child += child + 1 < word->heap_size && heap[child + 1] < heap[child];
        if (key <= heap[child])
            break;
        heap[at] = heap[child];
    }
    heap[at] = key;
    return lowest;
}

/* Looks up the pair that starts at `position`, and queues it if it merges. */
static void rank_pair(const tg_piece_model *model, word_state *word, uint32_t position) {
    symbol *left = &word->symbols[position];
    const tg_pair_entry *merge = NULL;
    if (left->next != NONE)
        merge = tg_pair_find(&model->merges, (uint32_t)left->id,
                             (uint32_t)word->symbols[left->next].id);
    left->rank = merge ? merge->number : NONE;
    if (merge) {
        left->merged_id = merge->id;
        heap_push(word, (uint64_t)left->rank << 32 | position);
    }
}

static void merge_pair(const tg_piece_model *model, word_state *word, uint32_t position) {
    symbol *left = &word->symbols[position], *right = &word->symbols[left->next];
    left->id = left->merged_id;
    left->next = right->next;
    right->rank = NONE;
    if (left->next != NONE)
        word->symbols[left->next].previous = position;
    rank_pair(model, word, position);
    if (left->previous != NONE)
        rank_pair(model, word, left->previous);
}

static tg_status encode(const tg_piece_model *model, tg_text text, tg_subword_work *work) {
    if (text.size >= NONE)
        return tg_fail(work->error, TG_ERROR_FORMAT, "a text has a word of over 4 GiB; split it");
    word_state word = {0};
    TG_CHECK(TG_SCRATCH(work, 0, word.symbols, text.size));
    TG_CHECK(TG_SCRATCH(work, 1, word.heap, 2 * text.size)); /* a merge pops one, pushes two */

    uint32_t count = 0;
    for (size_t at = 0; at < text.size; at++) {
        int32_t id = model->byte_ids[(uint8_t)text.data[at]];
        if (id < 0)
            continue;
        word.symbols[count] = (symbol){id, count ? count - 1 : NONE, count + 1};
        count++;
    }
    if (!count)
        return TG_OK;
    word.symbols[count - 1].next = NONE;

    for (uint32_t position = 0; position < count; position++)
        rank_pair(model, &word, position);
    while (word.heap_size) {
        uint64_t key = heap_pop(&word);
        if (word.symbols[(uint32_t)key].rank == key >> 32)
            merge_pair(model, &word, (uint32_t)key);
    }
    for (uint32_t position = 0; position != NONE; position = word.symbols[position].next)
        TG_CHECK(tg_work_emit(work, word.symbols[position].id));
    return TG_OK;
}

/* ---- Reading ---- */

static tg_status check_settings(tg_spec *spec, const json_t *json) {
    if (json_number_value(json_object_get(json, "dropout")) > 0)
        return tg_spec_unsupported(spec, "BPE with %s", "dropout");
    if (tg_spec_flag(json, "ignore_merges", false))
        return tg_spec_unsupported(spec, "BPE with %s", "ignore_merges");
    static const char *const affixes[] = {"continuing_subword_prefix", "end_of_word_suffix"};
    for (size_t i = 0; i < TG_COUNT(affixes); i++)
        if (json_string_length(json_object_get(json, affixes[i])))
            return tg_spec_unsupported(spec, "BPE with %s", affixes[i]);
    return TG_OK;
}

/* The vocabulary spells a visible Latin-1 byte as itself, and the others as U+0100 onwards. */
static tg_status read_bytes(tg_spec *spec, const json_t *json, tg_piece_model *model) {
    int32_t next_stand_in = 0x100;
    for (int32_t byte = 0; byte < 256; byte++) {
        bool is_visible = (byte > ' ' && byte <= '~') || (byte > 0xA0 && byte != 0xAD);
        char spelling[5] = "";
        tg_put_character(spelling, is_visible ? byte : next_stand_in++);
        const json_t *id = json_object_get(json_object_get(json, "vocab"), spelling);
        model->byte_ids[byte] = -1;
        if (id)
            TG_CHECK(tg_spec_id(spec, id, &model->byte_ids[byte]));
        else if (!tg_spec_is_absent(json_object_get(json, "unk_token")))
            return tg_spec_unsupported(spec, "BPE with an unk_token in place of byte %d", byte);
    }
    return TG_OK;
}

/* A merge is written "left right" or ["left", "right"]. */
static bool split_merge(const json_t *merge, tg_text *left, tg_text *right) {
    if (json_is_array(merge)) {
        *left = tg_spec_text(json_array_get(merge, 0));
        *right = tg_spec_text(json_array_get(merge, 1));
        return left->data && right->data;
    }
    tg_text both = tg_spec_text(merge);
    const char *space = both.data ? memchr(both.data, ' ', both.size) : NULL;
    if (!space)
        return false;
    *left = (tg_text){both.data, (size_t)(space - both.data)};
    *right = tg_text_between(both, left->size + 1, both.size);
    return true;
}

/* The id of the token spelled `first` then `second`. */
static tg_status find_token(tg_spec *spec, const json_t *vocabulary, tg_text first, tg_text second,
                            tg_buffer *name, int32_t *id) {
    name->size = 0;
    TG_CHECK(tg_buffer_append(name, first.data, first.size, spec->error));
    TG_CHECK(tg_buffer_append(name, second.data, second.size, spec->error));
    TG_CHECK(tg_buffer_append(name, "", 1, spec->error));
    const json_t *found = json_object_get(vocabulary, name->data);
    if (!found)
        return tg_spec_malformed(spec, "a merge needs \"%.60s\", which the vocabulary lacks",
                                 name->data);
    return tg_spec_id(spec, found, id);
}

static tg_status read_merges(tg_spec *spec, const json_t *merges, const json_t *vocabulary,
                             tg_piece_model *model) {
    tg_status status;
    tg_buffer name = {0};
    TG_TRY(tg_pair_reserve(&model->merges, json_array_size(merges), spec->error));
    for (size_t rank = 0; rank < json_array_size(merges); rank++) {
        tg_text left, right, nothing = {0};
        if (!split_merge(json_array_get(merges, rank), &left, &right))
            TG_TRY(tg_spec_malformed(spec, "merge %zu is not a pair of tokens", rank));
        int32_t left_id, right_id;
        tg_pair_entry *entry;
        TG_TRY(find_token(spec, vocabulary, left, nothing, &name, &left_id));
        TG_TRY(find_token(spec, vocabulary, right, nothing, &name, &right_id));
        TG_TRY(tg_pair_add(&model->merges, (uint32_t)left_id, (uint32_t)right_id, &entry,
                           spec->error));
        TG_TRY(find_token(spec, vocabulary, left, right, &name, &entry->id));
        entry->number = (uint32_t)rank;
    }
done:
    free(name.data);
    return status;
}

tg_status tg_bpe_read(tg_spec *spec, json_t *json, tg_piece_model *model) {
    const json_t *vocabulary = json_object_get(json, "vocab");
    const json_t *merges = json_object_get(json, "merges");
    if (!json_object_size(vocabulary) || !json_is_array(merges))
        return tg_spec_malformed(spec, "the BPE model lacks %s", "its vocab or its merges");
    model->encode = encode;
    TG_CHECK(check_settings(spec, json));
    TG_CHECK(read_bytes(spec, json, model));
    return read_merges(spec, merges, vocabulary, model);
}
