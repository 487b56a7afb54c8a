/* A trie over bytes, for finding the tokens that a text starts with. */
#pragma once

#include "text/subword/pair_map.h"
#include "text/subword/spec.h"

/* Edges: (node, byte) -> the child node, and the id of the token that ends there or -1. */
typedef tg_pair_map tg_trie;

enum { TG_TRIE_ROOT = 0 };

static inline const tg_pair_entry *tg_trie_edge(const tg_trie *trie, uint32_t node, char byte) {
    return tg_pair_find(trie, node, (uint8_t)byte);
}

/* Follows `text` from `node`. Returns the size of the longest token on the way, or 0. */
static inline size_t tg_trie_longest(const tg_trie *trie, uint32_t node, tg_text text,
                                     int32_t *id) {
    size_t longest = 0;
    for (size_t at = 0; at < text.size; at++) {
        const tg_pair_entry *edge = tg_trie_edge(trie, node, text.data[at]);
        if (!edge)
            break;
        node = edge->number;
        if (edge->id >= 0) {
            longest = at + 1;
            *id = edge->id;
        }
    }
    return longest;
}

/* Of equal tokens the last one counts. An empty token is never found. */
TG_MUST_USE tg_status tg_trie_add(tg_spec *spec, tg_trie *trie, tg_text token, int32_t id);

/* The same for up to TG_TRIE_GROUP tokens with consecutive ids. In a large trie that is several
 * times as quick, since their cache misses overlap. */
enum { TG_TRIE_GROUP = 64 };
TG_MUST_USE tg_status tg_trie_add_group(tg_spec *spec, tg_trie *trie, const tg_text *tokens,
                                        size_t count, int32_t first_id);

/* The node that `prefix` leads to, which is made if need be. */
TG_MUST_USE tg_status tg_trie_node(tg_spec *spec, tg_trie *trie, tg_text prefix, uint32_t *node);
