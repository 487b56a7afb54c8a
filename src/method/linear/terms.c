#include "method/linear/terms.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/memory.h"

enum { SHORTEST_GRAM = 3, LONGEST_GRAM = SHORTEST_GRAM + TG_GRAM_SIZES - 1 };
enum { FEWEST_SLOTS = 64, MOST_FIRST_SLOTS = 1 << 14, LONGEST_TEXT = 1 << 30 };
enum { TERMS_PER_WORD = 3 }; /* at most: itself and a pair on each side */
enum { WORD_EDGE = 2 };      /* stands in for a character */
enum { NUMBER = 2 };         /* plus its length, stands in for a number's hash in a pair */

uint64_t tg_word_hash(tg_text word) {
    return XXH3_64bits(word.data, word.size);
}

static inline uint32_t *find_slot(const tg_bag *bag, uint64_t hash) {
    size_t mask = bag->slot_count - 1;
    size_t slot = hash & mask;
    for (;; slot = (slot + 1) & mask) {
        uint32_t held = bag->slots[slot];
        bool empty = held == 0;
        if (empty | (bag->hashes[held - !empty] == hash))
            return &bag->slots[slot];
    }
}

/* Makes room for slot_count / 2 terms. */
static tg_status resize(tg_bag *bag, size_t slot_count, tg_error *error) {
    TG_CHECK(TG_RESERVE(bag->terms, bag->term_capacity, slot_count / 2, error));
    TG_CHECK(TG_RESERVE(bag->hashes, bag->hash_capacity, slot_count / 2, error));
    TG_CHECK(TG_RESERVE(bag->slots, bag->slot_capacity, slot_count, error));
    bag->slot_count = slot_count;
    memset(bag->slots, 0, slot_count * sizeof *bag->slots);
    for (size_t t = 0; t < bag->count; t++)
        *find_slot(bag, bag->hashes[t]) = (uint32_t)t + 1;
    return TG_OK;
}

/* The term is always written at the end, and kept there if it is new: a branch on that would be
 * mispredicted too often. */
static inline void add_term(tg_bag *bag, uint64_t hash, tg_term term) {
    size_t count = bag->count;
    bag->terms[count] = term;
    bag->hashes[count] = hash;
    uint32_t *slot = find_slot(bag, hash);
    uint32_t is_new = !*slot;
    *slot += is_new * ((uint32_t)count + 1);
    bag->terms[*slot - 1].count++;
    bag->count = count + is_new;
}

static inline void add_pair(tg_bag *bag, uint64_t first, uint64_t second, uint32_t position) {
    add_term(bag, tg_extend_hash(first, second), (tg_term){0, position, 0, TG_PAIR});
}

uint64_t tg_pair_half(tg_text word, uint64_t hash) {
    size_t digits = 0;
    while (digits < word.size && word.data[digits] >= '0' && word.data[digits] <= '9')
        digits++;
    return digits == word.size ? NUMBER + word.size : hash;
}

tg_status tg_bag_fill(tg_bag *bag, tg_text text, bool pairs, tg_error *error) {
    if (text.size > LONGEST_TEXT)
        return tg_fail(error, TG_ERROR_UNSUPPORTED, "a text is longer than 1 GB; split it");
    size_t slot_count = FEWEST_SLOTS;
    while (slot_count < 2 * text.size && slot_count < MOST_FIRST_SLOTS)
        slot_count *= 2;
    bag->count = 0;
    TG_CHECK(resize(bag, slot_count, error));
    tg_word_reader reader;
    tg_words_begin(&reader, text);
    uint64_t previous = TG_TEXT_EDGE;
    uint32_t position = 0;
    uint32_t offset = 0;
    for (tg_text word; (word = tg_words_next(&reader)).size; position++) {
        if (bag->count + TERMS_PER_WORD > bag->slot_count / 2)
            TG_CHECK(resize(bag, 2 * bag->slot_count, error));
        uint64_t hash = tg_word_hash(word);
        tg_term_kind kind = tg_is_punctuation(word) ? TG_PUNCTUATION : TG_WORD;
        add_term(bag, hash, (tg_term){0, position, offset, kind});
        hash = tg_pair_half(word, hash);
        if (pairs)
            add_pair(bag, previous, hash, position);
        previous = hash;
        offset = (uint32_t)((const char *)reader.at - text.data);
    }
    if (pairs && position)
        add_pair(bag, previous, TG_TEXT_EDGE, position);
    return TG_OK;
}

void tg_bag_free(tg_bag *bag) {
    free(bag->terms);
    free(bag->hashes);
    free(bag->slots);
    *bag = (tg_bag){0};
}

tg_text tg_term_word(const tg_term *term, tg_text text, tg_word_reader *reader) {
    tg_words_begin(reader, (tg_text){text.data + term->offset, text.size - term->offset});
    return tg_words_next(reader);
}

size_t tg_word_grams(tg_text word, uint64_t hashes[TG_MOST_GRAMS]) {
    uint32_t characters[TG_GRAM_CHARACTERS] = {WORD_EDGE}; /* each as its UTF-8 bytes */
    size_t length = 1;
    for (size_t at = 0; at < word.size && length < TG_GRAM_CHARACTERS - 1; length++)
        do
            characters[length] = characters[length] << 8 | (uint8_t)word.data[at++];
        while (at < word.size && (word.data[at] & 0xc0) == 0x80);
    characters[length++] = WORD_EDGE;
    if (length == SHORTEST_GRAM)
        return 0;
    size_t count = 0;
    for (size_t first = 0; first < length; first++) {
        uint64_t hash = 0;
        for (size_t size = 1; size <= LONGEST_GRAM && first + size <= length; size++) {
            hash = tg_extend_hash(hash, characters[first + size - 1]);
            if (size >= SHORTEST_GRAM)
                hashes[count++] = hash;
        }
    }
    return count;
}
