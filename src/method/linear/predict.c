/* A known word's row already holds its n-grams and its neighbours in the graph, so only unknown
 * words are taken apart. */
#include "method/linear/predict.h"

#include <stdalign.h>

#include "base/memory.h"
#include "text/corpus.h"

enum { QUEUED_WORDS = 8, QUEUED_GRAMS = QUEUED_WORDS * TG_MOST_GRAMS };

/* Unknown words wait here, so that their n-grams' buckets and rows come from memory together. Each
 * is still added by itself and in its turn, so a text's scores do not depend on its neighbours. */
typedef struct {
    alignas(64) size_t words, grams; /* no two threads share a cache line */
    struct {
        size_t end; /* of its n-grams */
        float *logits;
    } queued[QUEUED_WORDS];
    uint64_t hashes[QUEUED_GRAMS];
    uint32_t rows[QUEUED_GRAMS];
    float values[QUEUED_GRAMS];
} gram_queue;

typedef struct {
    const tg_weight_table *table;
    const tg_text *texts;
    tg_scores scores;
    gram_queue *queues; /* [threads] */
} scoring;

static void empty_queue(const tg_weight_table *table, gram_queue *queue) {
    tg_weight_table_find(table, queue->hashes, queue->grams, queue->rows);
    for (size_t w = 0, first = 0; w < queue->words; first = queue->queued[w++].end)
        tg_weight_table_add_rows(table, queue->rows + first, queue->values + first,
                                 queue->queued[w].end - first, queue->queued[w].logits);
    queue->words = queue->grams = 0;
}

static void queue_word(const tg_weight_table *table, gram_queue *queue, tg_text word, float value,
                       float *logits) {
    if (queue->words == QUEUED_WORDS)
        empty_queue(table, queue);
    size_t first = queue->grams, count = tg_word_grams(word, queue->hashes + first);
    value *= tg_gram_value(count);
    for (size_t g = first; g < first + count; g++) {
        tg_index_expect(table->index, queue->hashes[g]);
        queue->values[g] = value;
    }
    queue->queued[queue->words].end = queue->grams += count;
    queue->queued[queue->words++].logits = logits;
}

static void score_text(void *context, size_t index, const tg_text_vector *vector) {
    const scoring *job = context;
    const tg_weight_table *table = job->table;
    float *logits = job->scores.logits + index * table->classes;
    memcpy(logits, table->bias, table->classes * sizeof *logits);
    tg_weight_table_add_rows(table, vector->rows, vector->values, vector->count, logits);
    const tg_term *words = vector->bag.words.items;
    const uint32_t *rows = vector->rows;
    size_t count = vector->bag.words.count;
    bool has_grams = table->reading.grams != 0;
    tg_coverage coverage = {0};
    tg_word_reader reader;
    for (size_t t = 0; t < count; t++) {
        tg_coverage_add(&coverage, words[t].is_word, rows[t] != 0);
        if (!rows[t] && words[t].is_word && has_grams)
            queue_word(table, &job->queues[vector->thread],
                       tg_term_word(&words[t], job->texts[index], &reader), vector->values[t],
                       logits);
    }
    job->scores.known[index] = tg_known_share(coverage);
}

tg_status tg_weight_table_score(const tg_weight_table *table, const tg_text *texts, size_t count,
                                int threads, tg_scores scores, tg_error *error) {
    threads = count > 1 ? threads : 1; /* a lone text needs one queue */
    scoring job = {table, texts, scores, tg_allocate_lines((size_t)threads, sizeof(gram_queue))};
    if (!job.queues)
        return tg_out_of_memory(error);
    for (int thread = 0; thread < threads; thread++)
        job.queues[thread].words = job.queues[thread].grams = 0;
    tg_status status = tg_weight_table_read(table, texts, count, threads, score_text, &job, error);
    for (int thread = 0; thread < threads; thread++)
        empty_queue(table, &job.queues[thread]);
    free(job.queues);
    return status;
}
