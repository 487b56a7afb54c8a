/* Each thread reads a run of consecutive texts. When a vocabulary is being built, a run numbers
 * its words privately, and the runs are merged in order, so the thread count leaves no trace. */
#include "text/corpus.h"

#include <string.h>

#include "base/memory.h"

enum { WORDS_PER_MIN_COUNT = 100000, HIGHEST_AUTOMATIC_MIN_COUNT = 5 };

typedef struct {
    size_t first, last; /* its texts */
    int32_t *ids;
    size_t size, capacity;
    tg_vocabulary own_words;
    size_t *own_counts; /* [own words]: occurrences */
    int32_t *final_id;  /* [own words] */
    tg_status status;
    tg_error error;
} text_run;

typedef struct {
    const tg_text *texts;
    size_t count;
    const tg_vocabulary *fixed; /* NULL when building one */
    float *known;
    text_run *runs;
    int run_count;
    size_t *start; /* [count + 1]: item i + 1 is the size of text i until the runs are joined */
} reading;

typedef struct {
    size_t count;
    int32_t id;
} word_count;

static tg_status read_text(const reading *job, text_run *run, size_t index) {
    tg_word_reader reader;
    tg_coverage coverage = {0};
    size_t before = run->size;
    tg_words_begin(&reader, job->texts[index]);
    for (tg_text word; (word = tg_words_next(&reader)).size;) {
        int32_t id;
        if (job->fixed) {
            id = tg_vocabulary_find(job->fixed, word);
            tg_coverage_add(&coverage, !tg_is_punctuation(word), id != TG_UNKNOWN);
        } else {
            TG_CHECK(tg_vocabulary_add(&run->own_words, word, &id, &run->error));
        }
        if (id == TG_UNKNOWN)
            continue;
        TG_CHECK(TG_RESERVE(run->ids, run->capacity, run->size + 1, &run->error));
        run->ids[run->size++] = id;
    }
    job->start[index + 1] = run->size - before;
    if (job->known)
        job->known[index] = tg_known_share(coverage);
    return TG_OK;
}

static tg_status read_run(const reading *job, text_run *run) {
    for (size_t index = run->first; index < run->last; index++)
        TG_CHECK(read_text(job, run, index));
    if (job->fixed)
        return TG_OK;
    TG_CHECK(TG_NEW(run->final_id, run->own_words.count, &run->error));
    TG_CHECK(TG_NEW(run->own_counts, run->own_words.count, &run->error));
    for (size_t at = 0; at < run->size; at++)
        run->own_counts[run->ids[at]]++;
    return TG_OK;
}

static tg_status read_runs(reading *job, int threads, tg_error *error) {
    TG_CHECK(TG_NEW(job->start, job->count + 1, error));
    TG_CHECK(TG_NEW(job->runs, threads, error));
    job->run_count = threads;
#pragma omp parallel for num_threads(threads) if (job->count > 1)
    for (int r = 0; r < threads; r++) {
        text_run *run = &job->runs[r];
        run->first = job->count * r / threads;
        run->last = job->count * (r + 1) / threads;
        run->status = read_run(job, run);
    }
    for (int r = 0; r < threads; r++)
        if (job->runs[r].status != TG_OK)
            return tg_fail(error, job->runs[r].status, "%s", job->runs[r].error.message);
    return TG_OK;
}

/* Gathers the runs' words into `all`, points final_id there, and counts each word. */
static tg_status merge_words(reading *job, tg_vocabulary *all, word_count **counts,
                             tg_error *error) {
    size_t most = 0;
    for (int r = 0; r < job->run_count; r++)
        most += job->runs[r].own_words.count;
    TG_CHECK(TG_NEW(*counts, most, error));
    for (text_run *run = job->runs; run < job->runs + job->run_count; run++)
        for (size_t own = 0; own < run->own_words.count; own++) {
            int32_t id;
            TG_CHECK(
                tg_vocabulary_add(all, tg_vocabulary_string(&run->own_words, own), &id, error));
            run->final_id[own] = id;
            (*counts)[id] = (word_count){(*counts)[id].count + run->own_counts[own], id};
        }
    return TG_OK;
}

static int commonest_first(const void *left, const void *right) {
    const word_count *a = left;
    const word_count *b = right;
    if (a->count != b->count)
        return a->count < b->count ? 1 : -1;
    return a->id - b->id;
}

/* occurrences[words] descend, and add up to `total` or less. */
static size_t count_within(const size_t *occurrences, size_t words, size_t total,
                           tg_word_limits limits) {
    size_t automatic = TG_MIN(total / WORDS_PER_MIN_COUNT, (size_t)HIGHEST_AUTOMATIC_MIN_COUNT);
    size_t min_count = limits.min_count ? limits.min_count : automatic;
    size_t kept = limits.max_words ? TG_MIN(words, limits.max_words) : words;
    while (kept && occurrences[kept - 1] < min_count)
        kept--;
    return kept;
}

/* Gives the corpus the words within the limits, and points each run's final_id there. */
static tg_status choose_words(reading *job, tg_word_limits limits, tg_corpus *corpus,
                              tg_error *error) {
    tg_status status;
    tg_vocabulary all = {0};
    word_count *counts = NULL;
    int32_t *kept_id = NULL;
    TG_TRY(merge_words(job, &all, &counts, error));
    TG_TRY(TG_NEW(kept_id, all.count, error));
    TG_TRY(TG_NEW(corpus->occurrences, all.count, error));
    qsort(counts, all.count, sizeof *counts, commonest_first);
    size_t total = 0;
    for (size_t rank = 0; rank < all.count; rank++)
        total += corpus->occurrences[rank] = counts[rank].count;
    size_t kept = count_within(corpus->occurrences, all.count, total, limits);
    for (size_t rank = 0; rank < all.count; rank++) {
        int32_t id = counts[rank].id;
        kept_id[id] = TG_UNKNOWN;
        if (rank < kept)
            TG_TRY(tg_vocabulary_add(&corpus->vocabulary, tg_vocabulary_string(&all, id),
                                     &kept_id[id], error));
    }
    for (text_run *run = job->runs; run < job->runs + job->run_count; run++)
        for (size_t own = 0; own < run->own_words.count; own++)
            run->final_id[own] = kept_id[run->final_id[own]];
done:
    tg_vocabulary_free(&all);
    free(counts);
    free(kept_id);
    return status;
}

static void renumber_run(const reading *job, text_run *run) {
    size_t from = 0;
    run->size = 0;
    for (size_t index = run->first; index < run->last; index++) {
        size_t before = run->size;
        for (size_t end = from + job->start[index + 1]; from < end; from++) {
            int32_t id = run->final_id[run->ids[from]];
            run->ids[run->size] = id;
            run->size += id != TG_UNKNOWN;
        }
        job->start[index + 1] = run->size - before;
    }
}

static tg_status join_runs(reading *job, tg_lists *out, tg_error *error) {
    for (size_t index = 0; index < job->count; index++)
        job->start[index + 1] += job->start[index];
    int32_t *ids;
    TG_CHECK(TG_NEW_DENSE(ids, job->start[job->count], error));
#pragma omp parallel for num_threads(job->run_count) if (job->count > 1)
    for (const text_run *run = job->runs; run < job->runs + job->run_count; run++)
        if (run->size)
            memcpy(ids + job->start[run->first], run->ids, run->size * sizeof *ids);
    *out = (tg_lists){job->count, job->start, ids};
    job->start = NULL;
    return TG_OK;
}

static void free_reading(reading *job) {
    for (int r = 0; r < job->run_count; r++) {
        free(job->runs[r].ids);
        tg_vocabulary_free(&job->runs[r].own_words);
        free(job->runs[r].own_counts);
        free(job->runs[r].final_id);
    }
    free(job->runs);
    free(job->start);
}

tg_status tg_corpus_build(const tg_text *texts, size_t count, tg_word_limits limits, int threads,
                          tg_corpus *out, tg_error *error) {
    tg_status status;
    reading job = {.texts = texts, .count = count};
    tg_corpus corpus = {0};
    TG_TRY(read_runs(&job, threads, error));
    TG_TRY(choose_words(&job, limits, &corpus, error));
#pragma omp parallel for num_threads(threads)
    for (int r = 0; r < threads; r++)
        renumber_run(&job, &job.runs[r]);
    TG_TRY(join_runs(&job, &corpus.documents, error));
    *out = corpus;
done:
    if (status != TG_OK)
        tg_corpus_free(&corpus);
    free_reading(&job);
    return status;
}

void tg_corpus_free(tg_corpus *corpus) {
    tg_vocabulary_free(&corpus->vocabulary);
    tg_lists_free(&corpus->documents);
    free(corpus->occurrences);
    corpus->occurrences = NULL;
}

size_t tg_words_within(const tg_corpus *corpus, tg_word_limits limits) {
    return count_within(corpus->occurrences, corpus->vocabulary.count,
                        corpus->documents.start[corpus->documents.count], limits);
}

tg_status tg_lists_below(const tg_lists *documents, size_t limit, int threads, tg_lists *out,
                         tg_error *error) {
    tg_lists kept = {documents->count};
    TG_CHECK(TG_NEW(kept.start, kept.count + 1, error));
#pragma omp parallel for num_threads(threads) schedule(dynamic, 256)
    for (size_t d = 0; d < kept.count; d++)
        for (size_t at = documents->start[d]; at < documents->start[d + 1]; at++)
            kept.start[d + 1] += (size_t)documents->ids[at] < limit;
    for (size_t d = 0; d < kept.count; d++)
        kept.start[d + 1] += kept.start[d];
    if (TG_NEW_DENSE(kept.ids, kept.start[kept.count], error) != TG_OK) {
        tg_lists_free(&kept);
        return TG_ERROR_MEMORY;
    }
#pragma omp parallel for num_threads(threads) schedule(dynamic, 256)
    for (size_t d = 0; d < kept.count; d++)
        for (size_t at = documents->start[d], to = kept.start[d]; to < kept.start[d + 1]; at++) {
            kept.ids[to] = documents->ids[at];
            to += (size_t)documents->ids[at] < limit;
        }
    *out = kept;
    return TG_OK;
}

tg_status tg_encode_words(const tg_vocabulary *vocabulary, const tg_text *texts, size_t count,
                          int threads, tg_lists *out, float *known, tg_error *error) {
    reading job = {.texts = texts, .count = count, .fixed = vocabulary};
    job.known = known;
    tg_status status = read_runs(&job, threads, error);
    if (status == TG_OK)
        status = join_runs(&job, out, error);
    free_reading(&job);
    return status;
}
