#include "method/linear/terms.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/memory.h"

enum { SHORTEST_GRAM = 3, LONGEST_GRAM = SHORTEST_GRAM + TG_GRAM_SIZES - 1 };
enum { FIRST_ROOM = 2048, SLOTS_PER_TERM = 4, LONGEST_TEXT = 1 << 30 };
enum { TERMS_PER_WORD = 2 }; /* itself, and a pair with the one before */
enum { WORD_EDGE = 2 };      /* stands in for a character */
enum { NUMBER = 2 };         /* plus its length, stands in for a number's hash in a pair */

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
    bool pairs;
    tg_word_reader words;
    uint64_t previous; /* the last word's half of a pair */
    uint32_t position;
} term_reader;

/* Appends each occurrence as a term, until the bag has nearly `room`. False at the text's end. */
__attribute__((flatten)) static bool append_terms(tg_bag *bag, term_reader *reader, size_t room) {
    tg_term *terms = bag->terms;
    uint64_t *hashes = bag->hashes;
    size_t count = bag->count;
    bool more = true;
    while (more && count + TERMS_PER_WORD <= room) {
        uint32_t offset = (uint32_t)((const char *)reader->words.at - reader->text.data);
        tg_text word = tg_words_next(&reader->words);
        uint64_t half = TG_TEXT_EDGE;
        more = word.size != 0;
        if (more) {
            tg_term_kind kind = tg_is_punctuation(word) ? TG_PUNCTUATION : TG_WORD;
            terms[count] = (tg_term){1, reader->position, offset, kind};
            hashes[count] = tg_word_hash(word);
            half = tg_pair_half(word, hashes[count++]);
        }
        if (reader->pairs && (more || reader->position)) {
            terms[count] = (tg_term){1, reader->position, 0, TG_PAIR};
            hashes[count++] = tg_extend_hash(reader->previous, half);
        }
        reader->previous = half;
        reader->position++;
    }
    bag->count = count;
    return more;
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
static tg_status merge_terms(tg_bag *bag, tg_error *error) {
    tg_term *terms = bag->terms;
    uint64_t *hashes = bag->hashes;
    size_t count = bag->count, slot_count = 1, kept = 0;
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
    bag->count = kept;
    return TG_OK;
}

/* A long text is merged whenever the bag has doubled, so memory follows its distinct terms. */
tg_status tg_bag_fill(tg_bag *bag, tg_text text, bool pairs, tg_error *error) {
    if (text.size > LONGEST_TEXT)
        return tg_fail(error, TG_ERROR_UNSUPPORTED, "a text is longer than 1 GB; split it");
    term_reader reader; /* not zeroed: its buffer is larger than most texts */
    reader.text = text;
    reader.pairs = pairs;
    reader.previous = TG_TEXT_EDGE;
    reader.position = 0;
    tg_words_begin(&reader.words, text);
    bag->count = 0;
    for (bool more = true; more;) {
        size_t room = TG_MAX(2 * bag->count, (size_t)FIRST_ROOM);
        TG_CHECK(TG_RESERVE(bag->terms, bag->term_capacity, room, error));
        TG_CHECK(TG_RESERVE(bag->hashes, bag->hash_capacity, room, error));
        more = append_terms(bag, &reader, room);
        TG_CHECK(merge_terms(bag, error));
    }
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
