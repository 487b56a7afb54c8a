#include "method/linear/reading.h"

#include <omp.h>

#include "base/memory.h"
#include "graph/tfidf.h"

enum { TEXTS_PER_TASK = 16, USUAL_GRAM_COUNT = 16 };

static const float lead_words = 32; /* the lead has faded to a half after this many */

typedef struct {
    const tg_weight_table *table;
    const tg_text *texts;
    tg_vector_visitor *visit;
    void *context;
} reading;

/* value = (1 + log count) x idf x the lead, and then all are scaled to length 1. */
static void value_terms(const tg_weight_table *table, const tg_terms *terms, const uint32_t *rows,
                        float *restrict values) {
    float full_lead = table->reading.lead * lead_words, squares = 0;
    for (size_t t = 0; t < terms->count; t++) {
        const tg_term *term = &terms->items[t];
        float lead = 1 + full_lead / (lead_words + (float)(int32_t)term->position);
        values[t] = tg_damped_count(term->count) * lead * tg_row_at(table, rows[t])->idf;
        squares += values[t] * values[t];
    }
    float scale = tg_unit_scale(squares);
    for (size_t t = 0; t < terms->count; t++)
        values[t] *= scale;
}

static tg_status find_rows(const tg_weight_table *table, tg_text_vector *vector, tg_error *error) {
    const tg_terms *words = &vector->bag.words, *pairs = &vector->bag.pairs;
    vector->count = words->count + pairs->count;
    TG_CHECK(TG_RESERVE(vector->rows, vector->row_capacity, vector->count + 1, error));
    TG_CHECK(TG_RESERVE(vector->values, vector->value_capacity, vector->count + 1, error));
    tg_weight_table_find(table, pairs->hashes, pairs->count, vector->rows + words->count);
    tg_weight_table_find(table, words->hashes, words->count, vector->rows);
    return TG_OK;
}

static void finish_text(const reading *job, size_t index, tg_text_vector *vector) {
    size_t words = vector->bag.words.count;
    value_terms(job->table, &vector->bag.words, vector->rows, vector->values);
    value_terms(job->table, &vector->bag.pairs, vector->rows + words, vector->values + words);
    job->visit(job->context, index, vector);
}

/* Two texts are in hand at once. One's buckets arrive from memory while the other is finished, and
 * its rows while the next is split. */
static tg_status read_texts(const reading *job, size_t first, size_t last,
                            tg_text_vector vectors[2], tg_error *error) {
    const tg_weight_table *table = job->table;
    for (size_t i = first; i < last; i++) {
        TG_CHECK(tg_bag_fill(&vectors[i % 2].bag, job->texts[i], table->reading.pairs != 0,
                             table->index, error));
        if (i > first)
            finish_text(job, i - 1, &vectors[(i - 1) % 2]);
        TG_CHECK(find_rows(table, &vectors[i % 2], error));
    }
    finish_text(job, last - 1, &vectors[(last - 1) % 2]);
    return TG_OK;
}

static void free_vector(tg_text_vector *vector) {
    tg_bag_free(&vector->bag);
    free(vector->rows);
    free(vector->values);
}

tg_status tg_weight_table_read(const tg_weight_table *table, const tg_text *texts, size_t count,
                               int threads, tg_vector_visitor *visit, void *context,
                               tg_error *error) {
    reading job = {table, texts, visit, context};
    /* Even a team of one makes a system call, which takes longer than a short text. */
    if (count && count <= TEXTS_PER_TASK) {
        tg_text_vector vectors[2] = {0};
        tg_status status = read_texts(&job, 0, count, vectors, error);
        free_vector(&vectors[0]);
        free_vector(&vectors[1]);
        return status;
    }
    tg_error failure = {TG_OK};
#pragma omp parallel num_threads(threads)
    {
        tg_text_vector vectors[2] = {0};
        vectors[0].thread = vectors[1].thread = omp_get_thread_num();
        tg_error own;
        bool read = true;
#pragma omp for schedule(dynamic) nowait
        for (size_t first = 0; first < count; first += TEXTS_PER_TASK)
            read = read && read_texts(&job, first, TG_MIN(first + TEXTS_PER_TASK, count), vectors,
                                      &own) == TG_OK;
        if (!read) {
#pragma omp critical(tg_weight_table_read)
            failure = own;
        }
        free_vector(&vectors[0]);
        free_vector(&vectors[1]);
    }
    return failure.status == TG_OK ? TG_OK : tg_fail(error, failure.status, "%s", failure.message);
}

float tg_gram_value(size_t count) {
    return sqrtf(tg_unit_scale(USUAL_GRAM_COUNT * (float)count));
}
