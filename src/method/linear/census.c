#include "method/linear/census.h"

#include <math.h>

#include "base/memory.h"

enum { WORDS, PAIRS, GRAMS, KINDS };
enum { TOP_COUNT = 4096 }; /* higher counts are ranked as equal */

/* How many texts hold each feature of one kind. A key is a word, or else the bytes of a hash. */
typedef struct {
    tg_vocabulary keys;
    uint32_t *counts;
    size_t capacity;
    int32_t *chosen; /* [chosen_count]: ids, commonest first */
    size_t chosen_count;
} tally;

static tg_status tally_add(tally *kind, tg_text key, uint32_t count, tg_error *error) {
    size_t before = kind->keys.count;
    int32_t id;
    TG_CHECK(TG_RESERVE(kind->counts, kind->capacity, before + 1, error));
    TG_CHECK(tg_vocabulary_add(&kind->keys, key, &id, error));
    kind->counts[id] = count + ((size_t)id < before ? kind->counts[id] : 0);
    return TG_OK;
}

static tg_text hash_key(const uint64_t *hash) {
    return (tg_text){(const char *)hash, sizeof *hash};
}

/* Chooses at most `limit`. Features with the same count stay or go together, so that the order of
 * the texts, which is often by class, favours none. */
static tg_status choose_commonest(tally *kind, size_t limit, tg_error *error) {
    size_t place[TOP_COUNT + 1] = {0};
    for (size_t id = 0; id < kind->keys.count; id++)
        place[TG_MIN(kind->counts[id], TOP_COUNT)]++;
    size_t lowest = TOP_COUNT + 1;
    while (lowest > 1 && (lowest > TOP_COUNT || kind->chosen_count + place[lowest - 1] <= limit)) {
        size_t size = place[--lowest];
        place[lowest] = kind->chosen_count;
        kind->chosen_count += size;
    }
    TG_CHECK(TG_NEW(kind->chosen, kind->chosen_count, error));
    for (size_t id = 0; id < kind->keys.count; id++)
        if (kind->counts[id] >= lowest)
            kind->chosen[place[TG_MIN(kind->counts[id], TOP_COUNT)]++] = (int32_t)id;
    kind->chosen_count = TG_MIN(kind->chosen_count, limit);
    return TG_OK;
}

static tg_status count_terms(tally *kinds, const tg_bag *bag, tg_text text, tg_error *error) {
    tg_word_reader reader;
    for (const tg_term *term = bag->terms; term < bag->terms + bag->count; term++)
        if (term->kind != TG_PAIR)
            TG_CHECK(tally_add(&kinds[WORDS], tg_term_word(term, text, &reader), 1, error));
        else
            TG_CHECK(tally_add(&kinds[PAIRS], hash_key(&bag->hashes[term - bag->terms]), 1, error));
    return TG_OK;
}

/* An n-gram's count is the sum of its words' counts. */
static tg_status count_grams(const tally *words, tally *grams, tg_error *error) {
    uint64_t hashes[TG_MOST_GRAMS];
    for (size_t w = 0; w < words->chosen_count; w++) {
        int32_t id = words->chosen[w];
        size_t count = tg_word_grams(tg_vocabulary_string(&words->keys, id), hashes);
        for (size_t g = 0; g < count; g++)
            TG_CHECK(tally_add(grams, hash_key(&hashes[g]), words->counts[id], error));
    }
    return TG_OK;
}

/* Words may take half of the rows, n-grams half of the rest, and pairs what is left. */
static tg_status choose_rows(tally *kinds, tg_reading reading, size_t room, tg_error *error) {
    TG_CHECK(choose_commonest(&kinds[WORDS], TG_CEIL_DIV(room, 2), error));
    room -= kinds[WORDS].chosen_count;
    if (reading.grams != 0)
        TG_CHECK(count_grams(&kinds[WORDS], &kinds[GRAMS], error));
    TG_CHECK(choose_commonest(&kinds[GRAMS], room / 2, error));
    return choose_commonest(&kinds[PAIRS], room - kinds[GRAMS].chosen_count, error);
}

static float smooth_idf(size_t texts, size_t holders) {
    return 1 + logf((float)(texts + 1) / (float)(TG_MIN(holders, texts) + 1));
}

static tg_status fill_index(tg_census *census, const tally *kinds, size_t texts, tg_error *error) {
    size_t row = 0;
    tg_weight_table_set_idf(&census->table, row++, smooth_idf(texts, 1));
    for (int k = 0; k < KINDS; k++)
        for (size_t i = 0; i < kinds[k].chosen_count; i++) {
            int32_t id = kinds[k].chosen[i];
            tg_text key = tg_vocabulary_string(&kinds[k].keys, id);
            float idf = smooth_idf(texts, kinds[k].counts[id]);
            uint64_t hash;
            if (k == WORDS) {
                hash = tg_word_hash(key);
                TG_CHECK(tg_vocabulary_add(&census->words, key, &id, error));
            } else {
                memcpy(&hash, key.data, sizeof hash);
            }
            tg_weight_table_insert(&census->table, hash, row++, idf);
        }
    return TG_OK;
}

tg_status tg_census_take(const tg_text *texts, size_t count, size_t classes, tg_reading reading,
                         size_t max_rows, tg_census *out, tg_error *error) {
    tg_status status;
    tally kinds[KINDS] = {0};
    tg_bag bag = {0};
    tg_census census = {0};
    TG_TRY(TG_NEW(census.term_counts, count, error));
    for (size_t i = 0; i < count; i++) {
        TG_TRY(tg_bag_fill(&bag, texts[i], reading.pairs != 0, error));
        TG_TRY(count_terms(kinds, &bag, texts[i], error));
        census.term_counts[i] = bag.count;
    }
    TG_TRY(choose_rows(kinds, reading, max_rows, error));
    census.pair_start = 1 + kinds[WORDS].chosen_count;
    census.gram_start = census.pair_start + kinds[PAIRS].chosen_count;
    TG_TRY(tg_weight_table_new(census.gram_start + kinds[GRAMS].chosen_count, classes,
                               &census.table, error));
    census.table.reading = reading;
    TG_TRY(fill_index(&census, kinds, count, error));
    *out = census;
done:
    if (status != TG_OK)
        tg_census_free(&census);
    for (int k = 0; k < KINDS; k++) {
        tg_vocabulary_free(&kinds[k].keys);
        free(kinds[k].counts);
        free(kinds[k].chosen);
    }
    tg_bag_free(&bag);
    return status;
}

void tg_census_free(tg_census *census) {
    tg_weight_table_free(&census->table);
    tg_vocabulary_free(&census->words);
    free(census->term_counts);
    *census = (tg_census){0};
}
