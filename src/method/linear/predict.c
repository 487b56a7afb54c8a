/* A known word's row already holds its n-grams and its neighbours in the graph, so only unknown
 * words are taken apart. */
#include "method/linear/predict.h"

#include "base/memory.h"
#include "text/corpus.h"

static void add_grams(const tg_weight_table *table, tg_text word, float value, float *logits) {
    uint64_t hashes[TG_MOST_GRAMS];
    uint32_t rows[TG_MOST_GRAMS];
    float values[TG_MOST_GRAMS];
    size_t count = tg_word_grams(word, hashes);
    value *= tg_gram_value(count);
    for (size_t g = 0; g < count; g++) {
        tg_index_expect(table->index, hashes[g]);
        values[g] = value;
    }
    tg_weight_table_find(table, hashes, count, rows);
    tg_weight_table_add_rows(table, rows, values, count, logits);
}

static void score_text(const tg_weight_table *table, tg_text text, const tg_text_vector *vector,
                       float *logits, float *known) {
    memcpy(logits, table->bias, table->classes * sizeof *logits);
    tg_weight_table_add_rows(table, vector->rows, vector->values, vector->count, logits);
    tg_coverage coverage = {0};
    tg_word_reader reader;
    for (size_t t = 0; t < vector->bag.words.count; t++) {
        const tg_term *term = &vector->bag.words.items[t];
        bool is_word = term->is_word;
        bool found = vector->rows[t] != 0;
        tg_coverage_add(&coverage, is_word, found);
        if (is_word & !found & (table->reading.grams != 0))
            add_grams(table, tg_term_word(term, text, &reader), vector->values[t], logits);
    }
    *known = tg_known_share(coverage);
}

typedef struct {
    const tg_weight_table *table;
    const tg_text *texts;
    tg_scores scores;
} scoring;

static void score_one(void *context, size_t index, const tg_text_vector *vector) {
    const scoring *job = context;
    score_text(job->table, job->texts[index], vector,
               job->scores.logits + index * job->table->classes, &job->scores.known[index]);
}

tg_status tg_weight_table_score(const tg_weight_table *table, const tg_text *texts, size_t count,
                                int threads, tg_scores scores, tg_error *error) {
    return tg_weight_table_read(table, texts, count, threads, score_one,
                                &(scoring){table, texts, scores}, error);
}
