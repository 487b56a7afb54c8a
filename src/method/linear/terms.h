/* What the linear methods see of a text: its distinct words and pairs of adjacent words, and the
 * character n-grams of a word. Each is known by a 64-bit hash. Training and prediction share it. */
#pragma once

#include "base/error.h"
#include "base/random.h"
#include "method/linear/index.h"
#include "text/words.h"

typedef struct {
    uint32_t count;
    uint32_t position; /* of its first occurrence, in words */
    uint32_t offset;   /* the byte from which a word can be read again */
    bool is_word;      /* and neither punctuation nor a pair */
} tg_term;

typedef struct {
    size_t count;
    tg_term *items;
    uint64_t *hashes;
    size_t item_capacity, hash_capacity;
} tg_terms;

/* Starts zeroed, and is reused from text to text. */
typedef struct {
    tg_terms words, pairs;
    uint32_t *slots; /* scratch, for finding equal terms */
    size_t slot_capacity;
} tg_bag;

/* The first and last words are also paired with the text's ends. In a pair, all numbers of one
 * length are the same word. `index` is told to expect each term. */
TG_MUST_USE tg_status tg_bag_fill(tg_bag *bag, tg_text text, bool pairs, tg_index index,
                                  tg_error *error);
void tg_bag_free(tg_bag *bag);

uint64_t tg_word_hash(tg_text word);

/* What stands in a pair for a word with this hash, or for an end of the text. */
uint64_t tg_pair_half(tg_text word, uint64_t hash);
enum { TG_TEXT_EDGE = 1 };

/* The hash of a pair, or of any sequence from that of its beginning and its next item. */
static inline uint64_t tg_extend_hash(uint64_t beginning, uint64_t item) {
    return tg_random_next(&(tg_random){beginning * 0xd1342543de82ef95U + item});
}

/* The word that a term of `text` stands for. It lives in `reader`. */
tg_text tg_term_word(const tg_term *term, tg_text text, tg_word_reader *reader);

enum {
    TG_GRAM_CHARACTERS = 40,
    TG_GRAM_SIZES = 4,
    TG_MOST_GRAMS = TG_GRAM_SIZES * TG_GRAM_CHARACTERS
};

/* Hashes the runs of 3 to 6 characters in "<word>", and gives their number. A word of one
 * character has none, and a very long one is cut short. */
size_t tg_word_grams(tg_text word, uint64_t hashes[TG_MOST_GRAMS]);
