#include "method/linear/design.h"

#include "base/memory.h"
#include "graph/graph.h"
#include "graph/tfidf.h"
#include "knob.h"

/* The constant's value is sqrt(this / texts): enough to leave the bias almost free, and too little
 * to slow the solver. */
static const float constant_mass = 64;

/* Writes a text's known terms from entry `at`, and gives their number. */
static size_t write_terms(tg_csr *terms, size_t at, const tg_text_vector *vector) {
    size_t size = 1;
    terms->column[at] = 0;
    terms->value[at] = 1;
    for (size_t t = 0; t < vector->bag.count; t++)
        if (vector->rows[t] && vector->rows[t] < terms->cols) {
            terms->column[at + size] = (int32_t)vector->rows[t];
            terms->value[at + size++] = vector->values[t];
        }
    return size;
}

static void close_gaps(tg_csr *matrix, const size_t *sizes) {
    size_t end = 0;
    for (size_t r = 0; r < matrix->rows; r++) {
        memmove(matrix->column + end, matrix->column + matrix->start[r], sizes[r] * sizeof(int32_t));
        memmove(matrix->value + end, matrix->value + matrix->start[r], sizes[r] * sizeof(float));
        matrix->start[r] = end;
        end += sizes[r];
    }
    matrix->start[matrix->rows] = end;
}

static tg_status build_terms(const tg_census *census, const tg_text *texts, size_t count,
                             int threads, tg_csr *terms, tg_error *error) {
    size_t room = count;
    for (size_t i = 0; i < count; i++)
        room += census->term_counts[i];
    TG_CHECK(tg_csr_new(count, census->gram_start, room, terms, error));
    for (size_t i = 0; i < count; i++)
        terms->start[i + 1] = terms->start[i] + 1 + census->term_counts[i];
    size_t *sizes;
    TG_CHECK(TG_NEW(sizes, count, error));
    bool read = true;
#pragma omp parallel num_threads(threads) reduction(&& : read)
    {
        tg_text_vector vector = {0};
#pragma omp for schedule(dynamic, 64)
        for (size_t i = 0; i < count; i++) {
            read = read && tg_table_read(&census->table, texts[i], &vector, NULL) == TG_OK;
            sizes[i] = read ? write_terms(terms, terms->start[i], &vector) : 0;
        }
        tg_text_vector_free(&vector);
    }
    close_gaps(terms, sizes);
    free(sizes);
    return read ? TG_OK : tg_out_of_memory(error);
}

/* The word graph, whose vocabulary is its own. */
typedef struct {
    tg_vocabulary words;
    tg_csr pmi;
} word_graph;

static tg_status build_graph(const tg_text *texts, size_t count, const tg_options *options,
                             int threads, word_graph *graph, tg_error *error) {
    tg_corpus corpus;
    TG_CHECK(tg_corpus_build(texts, count, tg_graph_word_limits(options), threads, &corpus, error));
    graph->words = corpus.vocabulary;
    tg_status status = tg_pmi(&corpus.documents, graph->words.count, tg_graph_settings(options),
                              threads, &graph->pmi, error);
    tg_lists_free(&corpus.documents);
    return status;
}

static void append(tg_csr *parts, size_t row, size_t column, float value) {
    size_t at = parts->start[row + 1]++;
    parts->column[at] = (int32_t)column;
    parts->value[at] = value;
}

static void append_grams(tg_design *design, const tg_census *census, size_t row, tg_text word) {
    uint64_t hashes[TG_MOST_GRAMS];
    size_t count = tg_word_grams(word, hashes);
    for (size_t g = 0; g < count; g++) {
        size_t found = tg_table_find(&census->table, hashes[g]);
        if (found >= census->gram_start)
            append(&design->parts, row, design->first_gram + found - census->gram_start,
                   tg_gram_value(count));
    }
}

/* The word's row of PMI + I, scaled to length 1. */
static void append_neighbors(tg_design *design, const word_graph *graph, size_t row, tg_text word) {
    int32_t node = tg_vocabulary_find(&graph->words, word);
    if (node == TG_UNKNOWN)
        return;
    const tg_csr *pmi = &graph->pmi;
    float self = K("SELF", 1);
    float squares = self * self;
    for (size_t e = pmi->start[node]; e < pmi->start[node + 1]; e++)
        squares += pmi->value[e] * pmi->value[e];
    float scale = tg_unit_scale(squares);
    append(&design->parts, row, design->first_neighbor + node, self * scale);
    for (size_t e = pmi->start[node]; e < pmi->start[node + 1]; e++)
        append(&design->parts, row, design->first_neighbor + pmi->column[e], pmi->value[e] * scale);
}

static tg_status build_parts(tg_design *design, const tg_census *census, const word_graph *graph,
                             tg_error *error) {
    size_t rows = census->pair_start;
    bool grams = census->table.reading.grams != 0;
    design->first_gram = rows;
    design->first_neighbor = rows + census->table.row_count - census->gram_start;
    design->first_pair = design->first_neighbor + graph->words.count;
    design->features = design->first_pair + census->gram_start - census->pair_start;
    size_t room = rows + (graph->pmi.rows ? graph->pmi.rows + tg_csr_entries(&graph->pmi) : 0);
    for (size_t w = 0; grams && w < census->words.count; w++)
        room += TG_MOST_GRAMS / TG_GRAM_CHARACTERS * (tg_vocabulary_string(&census->words, w).size + 2);
    tg_csr *parts = &design->parts;
    TG_CHECK(tg_csr_new(rows, design->first_pair, room, parts, error));
    append(parts, 0, 0, sqrtf(K("BIAS", constant_mass) / (float)design->terms.rows));
    for (size_t row = 1; row < rows; row++) {
        tg_text word = tg_vocabulary_string(&census->words, row - 1);
        parts->start[row + 1] = parts->start[row];
        append(parts, row, row, 1);
        if (grams)
            append_grams(design, census, row, word);
        append_neighbors(design, graph, row, word);
    }
    return TG_OK;
}

tg_status tg_design_build(const tg_census *census, const tg_text *texts, size_t labeled,
                          size_t count, const tg_options *options, int threads, tg_design *out,
                          tg_error *error) {
    tg_status status;
    tg_design design = {0};
    word_graph graph = {0};
    if (options->graph_weight > 0)
        TG_TRY(build_graph(texts, count, options, threads, &graph, error));
    TG_TRY(build_terms(census, texts, labeled, threads, &design.terms, error));
    TG_TRY(build_parts(&design, census, &graph, error));
    TG_TRY(tg_csr_transpose(&design.terms, &design.terms_transposed, error));
    TG_TRY(tg_csr_transpose(&design.parts, &design.parts_transposed, error));
    *out = design;
done:
    if (status != TG_OK)
        tg_design_free(&design);
    tg_vocabulary_free(&graph.words);
    tg_csr_free(&graph.pmi);
    return status;
}

void tg_design_free(tg_design *design) {
    tg_csr_free(&design->terms);
    tg_csr_free(&design->terms_transposed);
    tg_csr_free(&design->parts);
    tg_csr_free(&design->parts_transposed);
}

/* Borrowed views of the transposed terms: the rows of the constant and the words, and the rest. */
static void split_terms(const tg_design *design, tg_csr *words, tg_csr *pairs) {
    *words = *pairs = design->terms_transposed;
    words->rows = design->parts.rows;
    pairs->rows -= words->rows;
    pairs->start += words->rows;
}

void tg_design_weights(const tg_design *design, const tg_lanes *by_text, const tg_lanes *gain,
                       tg_weights out, int threads) {
    tg_csr words, pairs;
    split_terms(design, &words, &pairs);
    tg_lanes_multiply(&words, by_text, NULL, out.terms, threads);
    tg_lanes_multiply(&design->parts_transposed, out.terms, gain, out.parts, threads);
    tg_lanes_multiply(&design->parts, out.parts, NULL, out.terms, threads);
    tg_lanes_multiply(&pairs, by_text, gain + design->first_pair, out.terms + words.rows, threads);
}

void tg_design_count(const tg_design *design, const tg_lanes *by_text, tg_lanes *scratch,
                     tg_lanes *out, int threads) {
    tg_csr words, pairs;
    tg_csr parts = design->parts_transposed;
    split_terms(design, &words, &pairs);
    words.value = pairs.value = parts.value = NULL;
    tg_lanes_multiply(&words, by_text, NULL, scratch, threads);
    tg_lanes_multiply(&parts, scratch, NULL, out, threads);
    tg_lanes_multiply(&pairs, by_text, NULL, out + design->first_pair, threads);
}
