#include "method/linear/design.h"

#include "base/memory.h"
#include "graph/graph.h"
#include "graph/tfidf.h"

/* The constant's value is sqrt(this / texts): enough to leave the bias almost free, and too little
 * to slow the solver. */
static const float constant_mass = 150;

/* Rows have room for all of a text's terms, and `sizes` says how many the table holds. */
typedef struct {
    tg_csr *terms;
    size_t *sizes;
} term_writer;

static void write_terms(void *context, size_t index, const tg_text_vector *vector) {
    const term_writer *writer = context;
    int32_t *column = writer->terms->column + writer->terms->start[index];
    float *value = writer->terms->value + writer->terms->start[index];
    size_t size = 1;
    value[0] = 1; /* the constant */
    for (size_t t = 0; t < vector->bag.count; t++)
        if (vector->rows[t] && vector->rows[t] < writer->terms->cols) {
            column[size] = (int32_t)vector->rows[t];
            value[size++] = vector->values[t];
        }
    writer->sizes[index] = size;
}

static void close_gaps(tg_csr *matrix, const size_t *sizes) {
    size_t end = 0;
    for (size_t r = 0; r < matrix->rows; r++) {
        memmove(matrix->column + end, matrix->column + matrix->start[r],
                sizes[r] * sizeof(int32_t));
        memmove(matrix->value + end, matrix->value + matrix->start[r], sizes[r] * sizeof(float));
        matrix->start[r] = end;
        end += sizes[r];
    }
    matrix->start[matrix->rows] = end;
}

tg_status tg_design_read(tg_design *design, const tg_census *census, const tg_text *texts,
                         size_t count, int threads, tg_error *error) {
    tg_csr *terms = &design->terms;
    tg_csr_free(terms);
    tg_csr_free(&design->terms_transposed);
    size_t room = count;
    for (size_t i = 0; i < count; i++)
        room += census->term_counts[i];
    TG_CHECK(tg_csr_new(count, census->gram_start, room, terms, error));
    for (size_t i = 0; i < count; i++)
        terms->start[i + 1] = terms->start[i] + 1 + census->term_counts[i];
    term_writer writer = {terms};
    TG_CHECK(TG_NEW(writer.sizes, count, error));
    tg_status status;
    TG_TRY(
        tg_weight_table_read(&census->table, texts, count, threads, write_terms, &writer, error));
    close_gaps(terms, writer.sizes);
    status = tg_csr_transpose(terms, &design->terms_transposed, error);
done:
    free(writer.sizes);
    return status;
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

static void append_grams(tg_design *design, const tg_census *census, size_t row, tg_text word) {
    uint64_t hashes[TG_MOST_GRAMS];
    size_t count = tg_word_grams(word, hashes);
    uint32_t found[TG_MOST_GRAMS];
    tg_weight_table_find(&census->table, hashes, count, found);
    for (size_t g = 0; g < count; g++)
        if (found[g] >= census->gram_start)
            tg_csr_append(&design->parts, row, design->first_gram + found[g] - census->gram_start,
                          tg_gram_value(count));
}

/* The word's row of PMI + I, scaled to length 1. */
static void append_neighbors(tg_design *design, const word_graph *graph, size_t row, tg_text word) {
    int32_t node = tg_vocabulary_find(&graph->words, word);
    if (node == TG_UNKNOWN)
        return;
    const tg_csr *pmi = &graph->pmi;
    float squares = 1;
    for (size_t e = pmi->start[node]; e < pmi->start[node + 1]; e++)
        squares += pmi->value[e] * pmi->value[e];
    float scale = tg_unit_scale(squares);
    tg_csr_append(&design->parts, row, design->first_neighbor + node, scale);
    for (size_t e = pmi->start[node]; e < pmi->start[node + 1]; e++)
        tg_csr_append(&design->parts, row, design->first_neighbor + pmi->column[e],
                      pmi->value[e] * scale);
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
        room += TG_GRAM_SIZES * tg_vocabulary_string(&census->words, w).size;
    tg_csr *parts = &design->parts;
    TG_CHECK(tg_csr_new(rows, design->first_pair, room, parts, error));
    tg_csr_append(parts, 0, 0, sqrtf(constant_mass / (float)design->terms.rows));
    for (size_t row = 1; row < rows; row++) {
        tg_text word = tg_vocabulary_string(&census->words, row - 1);
        tg_csr_begin_row(parts, row);
        tg_csr_append(parts, row, row, 1);
        if (grams)
            append_grams(design, census, row, word);
        if (graph->pmi.start)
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
    TG_TRY(tg_design_read(&design, census, texts, labeled, threads, error));
    TG_TRY(build_parts(&design, census, &graph, error));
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

void tg_design_weights(const tg_design *design, const tg_lanes *by_text, const float *gain,
                       tg_weights out, int threads) {
    tg_csr words = design->terms_transposed;
    tg_csr pairs = design->terms_transposed;
    words.rows = design->parts.rows;
    pairs.rows -= words.rows;
    pairs.start += words.rows;
    tg_lanes_multiply(&words, by_text, NULL, out.terms, threads);
    tg_lanes_multiply(&design->parts_transposed, out.terms, gain, out.parts, threads);
    tg_lanes_multiply(&design->parts, out.parts, NULL, out.terms, threads);
    tg_lanes_multiply(&pairs, by_text, gain + design->first_pair, out.terms + words.rows, threads);
}

void tg_design_count(const tg_design *design, const tg_lanes *by_text, tg_weights out,
                     int threads) {
    tg_csr terms = design->terms_transposed;
    tg_csr parts = design->parts_transposed;
    terms.value = parts.value = NULL;
    tg_lanes_multiply(&terms, by_text, NULL, out.terms, threads);
    tg_lanes_multiply(&parts, out.terms, NULL, out.parts, threads);
}
