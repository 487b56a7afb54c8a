#include "method/linear/census.h"

#include <math.h>

#include "base/memory.h"
#include "graph/tfidf.h"
#include "method/linear/key_counts.h"

enum { WORDS, PAIRS, GRAMS, KINDS };
enum { LOOK_AHEAD = 32 };
enum { TOP_COUNT = 4096 }; /* higher counts are ranked as equal */

/* The features of one kind. */
typedef struct {
    tg_key_counts found;
    int32_t *chosen; /* [chosen_count]: places in `found`, commonest first */
    size_t chosen_count;
} candidates;

/* Chooses at most `limit`. Features with the same count stay or go together, so that the order of
 * the texts, which is often by class, favours none. */
static tg_status choose_commonest(candidates *kind, size_t limit, tg_error *error) {
    const uint32_t *counts = kind->found.holders;
    size_t place[TOP_COUNT + 1] = {0};
    for (size_t id = 0; id < kind->found.count; id++)
        place[TG_MIN(counts[id], TOP_COUNT)]++;
    size_t lowest = TOP_COUNT + 1;
    while (lowest > 1 && (lowest > TOP_COUNT || kind->chosen_count + place[lowest - 1] <= limit)) {
        size_t size = place[--lowest];
        place[lowest] = kind->chosen_count;
        kind->chosen_count += size;
    }
    TG_CHECK(TG_NEW(kind->chosen, kind->chosen_count, error));
    for (size_t id = 0; id < kind->found.count; id++)
        if (counts[id] >= lowest)
            kind->chosen[place[TG_MIN(counts[id], TOP_COUNT)]++] = (int32_t)id;
    kind->chosen_count = TG_MIN(kind->chosen_count, limit);
    return TG_OK;
}

/* A word's place in `out` is its id in the corpus. */
static tg_status count_words(tg_census *census, bool pairs, int threads, tg_key_counts *out,
                             tg_error *error) {
    const tg_corpus *corpus = &census->corpus;
    out->count = corpus->vocabulary.count;
    TG_CHECK(TG_NEW(out->keys, out->count, error));
    TG_CHECK(TG_NEW(out->holders, out->count, error));
    TG_CHECK(TG_NEW(census->most_terms, corpus->documents.count, error));
    for (size_t id = 0; id < out->count; id++)
        out->keys[id] = tg_word_hash(tg_vocabulary_string(&corpus->vocabulary, id));
    tg_csr held;
    TG_CHECK(tg_term_counts(&corpus->documents, out->count, threads, &held, error));
    for (size_t e = 0; e < tg_csr_entries(&held); e++)
        out->holders[held.column[e]]++;
    for (size_t i = 0; i < held.rows; i++)
        census->most_terms[i] =
            tg_csr_row_size(&held, i) + (pairs ? tg_list_size(&corpus->documents, i) + 1 : 0);
    tg_csr_free(&held);
    return TG_OK;
}

typedef struct {
    const tg_lists *documents;
    uint64_t *halves; /* [words]: what stands for each in a pair */
} pair_source;

static void put_pairs(const void *context, tg_key_sink sink) {
    const pair_source *source = context;
    const int32_t *words = tg_list(source->documents, sink.item);
    size_t size = tg_list_size(source->documents, sink.item);
    uint64_t previous = TG_TEXT_EDGE;
    for (size_t at = 0; at < size; previous = source->halves[words[at++]])
        tg_put_key(&sink, tg_extend_hash(previous, source->halves[words[at]]));
    if (size)
        tg_put_key(&sink, tg_extend_hash(previous, TG_TEXT_EDGE));
}

static tg_status count_pairs(const tg_corpus *corpus, const uint64_t *word_hashes, int threads,
                             tg_key_counts *out, tg_error *error) {
    pair_source source = {&corpus->documents};
    TG_CHECK(TG_NEW(source.halves, corpus->vocabulary.count, error));
    for (size_t id = 0; id < corpus->vocabulary.count; id++)
        source.halves[id] =
            tg_pair_half(tg_vocabulary_string(&corpus->vocabulary, id), word_hashes[id]);
    tg_status status =
        tg_count_keys(corpus->documents.count, put_pairs, &source, threads, out, error);
    free(source.halves);
    return status;
}

static void put_grams(const void *census, tg_key_sink sink) {
    uint64_t hashes[TG_MOST_GRAMS];
    size_t count = tg_word_grams(tg_census_word(census, 1 + sink.item), hashes);
    for (size_t g = 0; g < count; g++)
        tg_put_key(&sink, hashes[g]);
}

/* Words may take half of the rows, n-grams half of the rest, and pairs what is left. */
static tg_status choose_rows(tg_census *census, candidates *kinds, tg_reading reading, size_t room,
                             int threads, tg_error *error) {
    candidates *words = &kinds[WORDS], *pairs = &kinds[PAIRS], *grams = &kinds[GRAMS];
    TG_CHECK(count_words(census, reading.pairs != 0, threads, &words->found, error));
    TG_CHECK(choose_commonest(words, TG_CEIL_DIV(room, 2), error));
    census->word_ids = words->chosen;
    room -= words->chosen_count;
    if (reading.grams != 0)
        TG_CHECK(
            tg_count_keys(words->chosen_count, put_grams, census, threads, &grams->found, error));
    TG_CHECK(choose_commonest(grams, room / 2, error));
    if (reading.pairs != 0)
        TG_CHECK(count_pairs(&census->corpus, words->found.keys, threads, &pairs->found, error));
    return choose_commonest(pairs, room - grams->chosen_count, error);
}

static float smooth_idf(size_t texts, size_t holders) {
    return 1 + logf((float)(texts + 1) / (float)(TG_MIN(holders, texts) + 1));
}

static void insert_chosen(tg_index index, const candidates *kind, size_t first_row) {
    const uint64_t *hashes = kind->found.keys;
    for (size_t i = 0; i < kind->chosen_count; i++) {
        tg_index_expect(index,
                        hashes[kind->chosen[TG_MIN(i + LOOK_AHEAD, kind->chosen_count - 1)]]);
        tg_index_insert(index, hashes[kind->chosen[i]], first_row + i);
    }
}

static void fill_index(tg_weight_table *table, const candidates *kinds, size_t texts, int threads) {
    size_t first = 0;
    tg_weight_table_set_idf(table, first++, smooth_idf(texts, 1));
    for (const candidates *kind = kinds; kind < kinds + KINDS; first += kind++->chosen_count) {
        insert_chosen(table->index, kind, first);
#pragma omp parallel for num_threads(threads)
        for (size_t i = 0; i < kind->chosen_count; i++)
            tg_weight_table_set_idf(table, first + i,
                                    smooth_idf(texts, kind->found.holders[kind->chosen[i]]));
    }
}

tg_status tg_census_take(const tg_text *texts, size_t count, size_t classes, tg_reading reading,
                         size_t max_rows, int threads, tg_census *out, tg_error *error) {
    tg_status status;
    candidates kinds[KINDS] = {0};
    tg_census census = {0};
    TG_TRY(tg_corpus_build(texts, count, (tg_word_limits){1, 0}, threads, &census.corpus, error));
    TG_TRY(choose_rows(&census, kinds, reading, max_rows, threads, error));
    census.pair_start = 1 + kinds[WORDS].chosen_count;
    census.gram_start = census.pair_start + kinds[PAIRS].chosen_count;
    TG_TRY(tg_weight_table_new(census.gram_start + kinds[GRAMS].chosen_count, classes,
                               &census.table, error));
    census.table.reading = reading;
    fill_index(&census.table, kinds, count, threads);
    *out = census;
done:
    if (status != TG_OK)
        tg_census_free(&census);
    for (int k = 0; k < KINDS; k++)
        tg_key_counts_free(&kinds[k].found);
    free(kinds[PAIRS].chosen);
    free(kinds[GRAMS].chosen);
    return status;
}

void tg_census_free(tg_census *census) {
    tg_weight_table_free(&census->table);
    tg_corpus_free(&census->corpus);
    free(census->word_ids);
    free(census->most_terms);
    *census = (tg_census){0};
}
