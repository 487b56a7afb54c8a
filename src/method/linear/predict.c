/* A known word's row already holds its n-grams and its neighbours in the graph, so only unknown
 * words are taken apart. */
#include "method/linear/predict.h"

#include "base/memory.h"
#include "text/corpus.h"

enum { TEXTS_PER_TASK = 16 };

static void add_grams(const tg_table *table, tg_text word, float value, float *logits) {
    uint64_t hashes[TG_MOST_GRAMS];
    uint32_t rows[TG_MOST_GRAMS];
    float values[TG_MOST_GRAMS];
    size_t count = tg_word_grams(word, hashes);
    value *= tg_gram_value(count);
    for (size_t g = 0; g < count; g++) {
        rows[g] = tg_table_find(table, hashes[g]);
        values[g] = value;
    }
    tg_table_add_rows(table, rows, values, count, logits);
}

static tg_status score_text(const tg_table *table, tg_text text, tg_text_vector *vector,
                            float *logits, float *known) {
    TG_CHECK(tg_table_read(table, text, vector, NULL));
    memcpy(logits, table->bias, table->classes * sizeof *logits);
    tg_table_add_rows(table, vector->rows, vector->values, vector->bag.count, logits);
    tg_coverage coverage = {0};
    tg_word_reader reader;
    for (size_t t = 0; t < vector->bag.count; t++) {
        const tg_term *term = &vector->bag.terms[t];
        if (!term->source)
            continue;
        tg_text word = tg_term_word(term, text, &reader);
        tg_coverage_add(&coverage, word, vector->rows[t] != 0);
        if (!vector->rows[t] && table->reading.grams != 0)
            add_grams(table, word, vector->values[t], logits);
    }
    *known = tg_known_share(coverage);
    return TG_OK;
}

tg_status tg_table_score(const tg_table *table, const tg_text *texts, size_t count, int threads,
                         tg_scores scores, tg_error *error) {
    bool scored = true;
#pragma omp parallel num_threads(threads) if (count > TEXTS_PER_TASK) reduction(&& : scored)
    {
        tg_text_vector vector = {0};
#pragma omp for schedule(dynamic, TEXTS_PER_TASK)
        for (size_t i = 0; i < count; i++)
            scored = scored && score_text(table, texts[i], &vector,
                                          scores.logits + i * table->classes,
                                          &scores.known[i]) == TG_OK;
        tg_text_vector_free(&vector);
    }
    return scored ? TG_OK : tg_out_of_memory(error);
}
