#include "text/subword/trie.h"

/* Bounds the work at each position of a text. */
enum { MAX_TOKEN_BYTES = 1024 };

/* Adds the edges that spell `token`. `last` is NULL if it is empty. */
static tg_status add_path(tg_spec *spec, tg_trie *trie, tg_text token, tg_pair_entry **last) {
    if (token.size > MAX_TOKEN_BYTES)
        return tg_spec_unsupported(spec, "a token of more than %d bytes", MAX_TOKEN_BYTES);
    uint32_t node = TG_TRIE_ROOT;
    *last = NULL;
    for (size_t at = 0; at < token.size; at++) {
        TG_CHECK(tg_pair_add(trie, node, (uint8_t)token.data[at], last, spec->error));
        node = (*last)->number;
    }
    return TG_OK;
}

tg_status tg_trie_add(tg_spec *spec, tg_trie *trie, tg_text token, int32_t id) {
    tg_pair_entry *last;
    TG_CHECK(add_path(spec, trie, token, &last));
    if (last)
        last->id = id;
    return TG_OK;
}

tg_status tg_trie_node(tg_spec *spec, tg_trie *trie, tg_text prefix, uint32_t *node) {
    tg_pair_entry *last;
    TG_CHECK(add_path(spec, trie, prefix, &last));
    *node = last ? last->number : TG_TRIE_ROOT;
    return TG_OK;
}
