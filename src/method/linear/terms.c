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
    tg_word_reader words;
    uint32_t position;
    uint64_t previous; /* the half of a pair that the word before `position` is */
} term_reader;

/* Where the next occurrences are written. */
typedef struct {
    tg_term *items;
    uint64_t *hashes, *halves;
    uint32_t position;
} occurrences;

static inline void put_word(occurrences *next, tg_text word, uint32_t offset, bool is_word) {
    uint64_t hash = *next->hashes++ = tg_word_hash(word);
    *next->halves++ = tg_pair_half(word, hash);
    *next->items++ = (tg_term){1, next->position++, offset, is_word};
}

/* Appends the occurrences that are left, or else `enough` of them and the rest of a window. Writes
 * their halves of pairs, and gives their number. */
__attribute__((flatten)) static size_t append_words(tg_terms *words, term_reader *restrict reader,
                                                    size_t enough, uint64_t *halves) {
    occurrences next = {words->items + words->count, words->hashes + words->count, halves,
                        reader->position};
    const uint8_t *start = (const uint8_t *)reader->text.data;
    while (next.halves < halves + enough) {
        uint32_t offset = (uint32_t)(reader->words.at - start);
        tg_text word = tg_words_next(&reader->words);
        if (!word.size)
            break;
        put_word(&next, word, offset, !tg_is_punctuation(word));
        while (reader->words.starts) { /* ASCII: with no call, the masks stay in registers */
            offset = (uint32_t)(reader->words.at - start);
            word = tg_words_next(&reader->words);
            put_word(&next, word, offset, tg_is_alphanumeric((uint8_t)*word.data));
        }
    }
    size_t count = (size_t)(next.halves - halves);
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
        previous = half;
    }
    reader->previous = previous;
    pairs->count += count;
}

/* Merges equal terms into the first, and has the index expect them. Each term is copied to the end
 * of those kept, and stays if a search finds it there. Nothing branches on whether it is new, which
 * would be mispredicted too often. */
static tg_status merge_terms(tg_bag *bag, tg_terms *list, tg_index index, tg_error *error) {
    size_t count = list->count, mask = 1;
    while (mask < SLOTS_PER_TERM * count)
        mask = 2 * mask + 1;
    TG_CHECK(TG_RESERVE(bag->slots, bag->slot_capacity, mask + 1, error));
    /* A slot holds a kept term's place; an empty one is past them all. */
    uint32_t *restrict slots = memset(bag->slots, 0xff, (mask + 1) * sizeof *slots);
    tg_term *restrict terms = list->items;
    uint64_t *restrict hashes = list->hashes;
    uint32_t kept = 0;
    for (size_t t = 0; t < count; t++) {
        uint64_t hash = hashes[kept] = hashes[t];
        tg_index_expect(index, hash);
        uint32_t repeats = terms[t].count, first;
        terms[kept] = terms[t];
        terms[kept].count = 0;
        size_t slot = hash & mask;
        while (hashes[first = TG_MIN(slots[slot], kept)] != hash)
            slot = (slot + 1) & mask;
        slots[slot] = first;
        terms[first].count += repeats;
        kept += first == kept;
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
    reader.position = 0;
    reader.previous = TG_TEXT_EDGE;
    tg_words_begin(&reader.words, text);
    bag->words.count = bag->pairs.count = 0;
    for (bool ended = false; !ended;) {
        size_t enough = TG_MAX(bag->words.count + bag->pairs.count, (size_t)FEWEST_AT_ONCE);
        TG_CHECK(make_room(&bag->words, enough + TG_WORD_WINDOW, error));
        TG_CHECK(make_room(&bag->pairs, enough + TG_WORD_WINDOW, error));
        uint64_t *halves = bag->pairs.hashes + bag->pairs.count;
        size_t count = append_words(&bag->words, &reader, enough, halves);
        ended = count < enough;
        if (ended && bag->words.count)
            halves[count++] = TG_TEXT_EDGE;
        append_pairs(&bag->pairs, &reader, pairs ? count : 0);
        reader.position += (uint32_t)count;
        TG_CHECK(merge_terms(bag, &bag->words, index, error));
        TG_CHECK(merge_terms(bag, &bag->pairs, index, error));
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
