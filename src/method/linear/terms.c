#include "method/linear/terms.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/memory.h"

enum { SHORTEST_GRAM = 3, LONGEST_GRAM = SHORTEST_GRAM + TG_GRAM_SIZES - 1 };
enum { FEWEST_AT_ONCE = 1024, SLOTS_PER_TERM = 8, LONGEST_TEXT = 1 << 30 };
enum { WORD_EDGE = 2 }; /* stands in for a character */
enum { NUMBER = 2 };    /* plus its length, stands in for a number's hash in a pair */

uint64_t tg_word_hash(tg_text word) {
    return XXH3_64bits(word.data, word.size);
}

uint64_t tg_pair_half(tg_text word, uint64_t hash) {
    size_t digits = 0;
    while (digits < word.size && word.data[digits] >= '0' && word.data[digits] <= '9')
        digits++;
    return digits == word.size ? NUMBER + word.size : hash;
}

typedef struct {
    tg_text text;
    tg_index index;
    tg_word_reader words;
    uint32_t position;
    uint64_t previous; /* the half of a pair that the word before `position` is */
} term_reader;

/* Appends up to `most` occurrences as terms, writes their halves of pairs, and gives their number.
 */
__attribute__((flatten)) static size_t append_words(tg_terms *words, term_reader *reader,
                                                    size_t most, uint64_t *restrict halves) {
    tg_term *restrict items = words->items + words->count;
    uint64_t *restrict hashes = words->hashes + words->count;
    size_t count = 0;
    for (; count < most; count++) {
        uint32_t offset = (uint32_t)((const char *)reader->words.at - reader->text.data);
        tg_text word = tg_words_next(&reader->words);
        if (!word.size)
            break;
        uint64_t hash = hashes[count] = tg_word_hash(word);
        halves[count] = tg_pair_half(word, hash);
        items[count] =
            (tg_term){1, reader->position + (uint32_t)count, offset, !tg_is_punctuation(word)};
        tg_index_expect(reader->index, hash);
    }
    words->count += count;
    return count;
}

/* Appends the pairs whose second halves lie, `count` of them, just past the hashes. */
static void append_pairs(tg_terms *pairs, term_reader *reader, size_t count) {
    tg_term *restrict items = pairs->items + pairs->count;
    uint64_t *restrict hashes = pairs->hashes + pairs->count;
    uint64_t previous = reader->previous;
    for (size_t i = 0; i < count; i++) {
        uint64_t half = hashes[i];
        hashes[i] = tg_extend_hash(previous, half);
        items[i] = (tg_term){1, reader->position + (uint32_t)i};
        tg_index_expect(reader->index, hashes[i]);
        previous = half;
    }
    reader->previous = previous;
    pairs->count += count;
}

/* The first term with the same hash as this one, which it may be itself. */
static inline uint32_t find_first(uint32_t *slots, size_t mask, const uint64_t *hashes,
                                  uint32_t term) {
    for (size_t slot = hashes[term] & mask;; slot = (slot + 1) & mask) {
        uint32_t held = slots[slot];
        uint32_t first = held - 1 + ((term + 1) & -(uint32_t)(held == 0));
        if (hashes[first] == hashes[term]) {
            slots[slot] = first + 1;
            return first;
        }
    }
}

/* Merges equal terms into the first. Nothing branches on whether a term is new, which would be
 * mispredicted too often. */
static tg_status merge_terms(tg_bag *bag, tg_terms *list, tg_error *error) {
    tg_term *terms = list->items;
    uint64_t *hashes = list->hashes;
    size_t count = list->count, slot_count = 1, kept = 0;
    while (slot_count < SLOTS_PER_TERM * count)
        slot_count *= 2;
    TG_CHECK(TG_RESERVE(bag->slots, bag->slot_capacity, slot_count, error));
    memset(bag->slots, 0, slot_count * sizeof *bag->slots);
    for (uint32_t t = 0; t < count; t++) {
        uint32_t occurrences = terms[t].count;
        terms[t].count = 0;
        terms[find_first(bag->slots, slot_count - 1, hashes, t)].count += occurrences;
    }
    for (size_t t = 0; t < count; t++) {
        size_t to = kept;
        kept += terms[t].count != 0;
        terms[to] = terms[t];
        hashes[to] = hashes[t];
    }
    list->count = kept;
    return TG_OK;
}

static tg_status make_room(tg_terms *terms, size_t more, tg_error *error) {
    TG_CHECK(TG_RESERVE(terms->items, terms->item_capacity, terms->count + more, error));
    return TG_RESERVE(terms->hashes, terms->hash_capacity, terms->count + more, error);
}

/* A long text is read in stretches as long as the bag, so memory follows its distinct terms. */
tg_status tg_bag_fill(tg_bag *bag, tg_text text, bool pairs, tg_index index, tg_error *error) {
    if (text.size > LONGEST_TEXT)
        return tg_fail(error, TG_ERROR_UNSUPPORTED, "a text is longer than 1 GB; split it");
    term_reader reader; /* not zeroed: its buffer is larger than most texts */
    reader.text = text;
    reader.index = index;
    reader.position = 0;
    reader.previous = TG_TEXT_EDGE;
    tg_words_begin(&reader.words, text);
    bag->words.count = bag->pairs.count = 0;
    for (bool ended = false; !ended;) {
        size_t most = TG_MAX(bag->words.count + bag->pairs.count, (size_t)FEWEST_AT_ONCE);
        TG_CHECK(make_room(&bag->words, most, error));
        TG_CHECK(make_room(&bag->pairs, most, error));
        uint64_t *halves = bag->pairs.hashes + bag->pairs.count;
        size_t count = append_words(&bag->words, &reader, most, halves);
        ended = count < most;
        if (ended && bag->words.count)
            halves[count++] = TG_TEXT_EDGE;
        append_pairs(&bag->pairs, &reader, pairs ? count : 0);
        reader.position += (uint32_t)count;
        TG_CHECK(merge_terms(bag, &bag->words, error));
        TG_CHECK(merge_terms(bag, &bag->pairs, error));
    }
    return TG_OK;
}

void tg_bag_free(tg_bag *bag) {
    free(bag->words.items);
    free(bag->words.hashes);
    free(bag->pairs.items);
    free(bag->pairs.hashes);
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
    uint64_t runs[TG_GRAM_CHARACTERS]; /* of the present size, from each character */
    for (size_t first = 0; first + 1 < length; first++)
        runs[first] = tg_extend_hash(tg_extend_hash(0, characters[first]), characters[first + 1]);
    size_t count = 0;
    for (size_t size = SHORTEST_GRAM; size <= LONGEST_GRAM; size++)
        for (size_t first = 0; first + size <= length; first++)
            hashes[count++] = runs[first] =
                tg_extend_hash(runs[first], characters[first + size - 1]);
    return count;
}
