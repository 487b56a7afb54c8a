#include "text/subword/trie.h"

/* Bounds the work at each position of a text. */
enum { MAX_TOKEN_BYTES = 1024 };

/* Adds the edges that spell each token, a byte of each in turn, and sets the id of its last edge
 * unless `first_id` is negative. nodes[count] receive where the paths end. */
static tg_status add_paths(tg_spec *spec, tg_trie *trie, const tg_text *tokens, size_t count,
                           int32_t first_id, uint32_t *nodes) {
    size_t unfinished[TG_TRIE_GROUP], left = 0;
    for (size_t t = 0; t < count; t++) {
        if (tokens[t].size > MAX_TOKEN_BYTES)
            return tg_spec_unsupported(spec, "a token of more than %d bytes", MAX_TOKEN_BYTES);
        nodes[t] = TG_TRIE_ROOT;
        if (tokens[t].size)
            unfinished[left++] = t;
    }
    for (size_t at = 0; left; at++) {
        size_t before = left;
        left = 0;
        for (size_t u = 0; u < before; u++) {
            size_t t = unfinished[u];
            const uint8_t *bytes = (const uint8_t *)tokens[t].data;
            tg_pair_entry *edge;
            TG_CHECK(tg_pair_add(trie, nodes[t], bytes[at], &edge, spec->error));
            nodes[t] = edge->number;
            if (at + 1 < tokens[t].size) {
                __builtin_prefetch(trie->slots +
                                   tg_pair_home(trie, tg_pair_key(nodes[t], bytes[at + 1])));
                unfinished[left++] = t;
            } else if (first_id >= 0) {
                edge->id = first_id + (int32_t)t;
            }
        }
    }
    return TG_OK;
}

tg_status tg_trie_add_group(tg_spec *spec, tg_trie *trie, const tg_text *tokens, size_t count,
                            int32_t first_id) {
    uint32_t nodes[TG_TRIE_GROUP];
    return add_paths(spec, trie, tokens, count, first_id, nodes);
}

tg_status tg_trie_add(tg_spec *spec, tg_trie *trie, tg_text token, int32_t id) {
    return tg_trie_add_group(spec, trie, &token, 1, id);
}

tg_status tg_trie_node(tg_spec *spec, tg_trie *trie, tg_text prefix, uint32_t *node) {
    return add_paths(spec, trie, &prefix, 1, -1, node);
}
