#include "method/linear/design.h"

#include "base/memory.h"
#include "graph/graph.h"
#include "graph/tfidf.h"

/* The constant's value is sqrt(this / texts): enough to leave the bias almost free, and too little
 * to slow the solver. */
static const float constant_mass = 150;

/* A matrix whose rows are written in any order, each into room that is enough for it. */
typedef struct {
    tg_csr matrix;
    size_t *sizes; /* [rows]: first the room, then what was written */
} draft;

static tg_status open_draft(draft *rows, size_t count, size_t columns, tg_error *error) {
    size_t room = 0;
    for (size_t r = 0; r < count; r++)
        room += rows->sizes[r];
    TG_CHECK(tg_csr_new(count, columns, room, &rows->matrix, error));
    for (size_t r = 0; r < count; r++) {
        rows->matrix.start[r + 1] = rows->matrix.start[r] + rows->sizes[r];
        rows->sizes[r] = 0;
    }
    return TG_OK;
}

static void add_entry(const draft *rows, size_t row, size_t column, float value) {
    size_t at = rows->matrix.start[row] + rows->sizes[row]++;
    rows->matrix.column[at] = (int32_t)column;
    rows->matrix.value[at] = value;
}

static bool is_lone(const tg_csr *holders, size_t column) {
    size_t first = holders->start[column], end = holders->start[column + 1];
    return first == end || holders->column[first] == holders->column[end - 1];
}

/* Frees the draft's matrix. The columns before `first_lone` count as shared in any case. */
static tg_status close_draft(draft *rows, size_t first_lone, int threads, tg_factor *out,
                             tg_error *error) {
    tg_status status =
        tg_csr_transpose_rows(&rows->matrix, rows->sizes, threads, &out->holders, error);
    tg_csr_free(&rows->matrix);
    TG_CHECK(status);
    tg_csr shared = out->holders;
    while (shared.rows > first_lone && is_lone(&shared, shared.rows - 1))
        shared.rows--;
    return tg_csr_transpose_rows(&shared, NULL, threads, &out->shared, error);
}

static void free_factor(tg_factor *factor) {
    tg_csr_free(&factor->holders);
    tg_csr_free(&factor->shared);
}

static void write_terms(void *context, size_t index, const tg_text_vector *vector) {
    const draft *rows = context;
    add_entry(rows, index, 0, 1); /* the constant */
    for (size_t t = 0; t < vector->count; t++)
        if (vector->rows[t] && vector->rows[t] < rows->matrix.cols)
            add_entry(rows, index, vector->rows[t], vector->values[t]);
}

static tg_status read_terms(tg_design *design, const tg_census *census, const tg_text *texts,
                            int threads, tg_error *error) {
    draft rows = {.sizes = design->term_counts};
    for (size_t i = 0; i < design->texts; i++)
        rows.sizes[i] = 1 + census->most_terms[i];
    TG_CHECK(open_draft(&rows, design->texts, census->gram_start, error));
    tg_status status = tg_weight_table_read(&census->table, texts, design->texts, threads,
                                            write_terms, &rows, error);
    if (status == TG_OK)
        status = close_draft(&rows, census->pair_start, threads, &design->terms, error);
    tg_csr_free(&rows.matrix);
    return status;
}

tg_status tg_design_set_lead(tg_design *design, tg_census *census, const tg_text *texts, float lead,
                             int threads, tg_error *error) {
    tg_reading *reading = &census->table.reading;
    if (lead == reading->lead)
        return TG_OK;
    tg_factor former = design->former_terms;
    bool returning = former.holders.start && lead == design->former_lead;
    design->former_terms = design->terms;
    design->former_lead = reading->lead;
    design->terms = former;
    reading->lead = lead;
    if (returning)
        return TG_OK;
    free_factor(&design->terms);
    return read_terms(design, census, texts, threads, error);
}

/* The graph's words are the corpus's commonest, and keep their ids. */
static tg_status build_graph(const tg_corpus *corpus, const tg_options *options, int threads,
                             tg_csr *pmi, tg_error *error) {
    size_t words = tg_words_within(corpus, tg_graph_word_limits(options));
    tg_lists documents;
    TG_CHECK(tg_lists_below(&corpus->documents, words, threads, &documents, error));
    tg_status status = tg_pmi(&documents, words, tg_graph_settings(options), threads, pmi, error);
    tg_lists_free(&documents);
    return status;
}

static void write_grams(const draft *rows, const tg_design *design, const tg_census *census,
                        size_t row) {
    uint64_t hashes[TG_MOST_GRAMS];
    uint32_t found[TG_MOST_GRAMS];
    size_t count = tg_word_grams(tg_census_word(census, row), hashes);
    float value = tg_gram_value(count);
    tg_weight_table_find(&census->table, hashes, count, found);
    for (size_t g = 0; g < count; g++)
        if (found[g] >= census->gram_start)
            add_entry(rows, row, design->first_gram + found[g] - census->gram_start, value);
}

/* The word's row of PMI + I, scaled to length 1. */
static void write_neighbors(const draft *rows, const tg_design *design, const tg_csr *pmi,
                            size_t row, size_t node) {
    float squares = 1;
    for (size_t e = pmi->start[node]; e < pmi->start[node + 1]; e++)
        squares += pmi->value[e] * pmi->value[e];
    float scale = tg_unit_scale(squares);
    add_entry(rows, row, design->first_neighbor + node, scale);
    for (size_t e = pmi->start[node]; e < pmi->start[node + 1]; e++)
        add_entry(rows, row, design->first_neighbor + pmi->column[e], pmi->value[e] * scale);
}

static bool in_graph(const tg_csr *pmi, size_t node) {
    return pmi->start && node < pmi->rows;
}

static size_t most_parts(const tg_census *census, const tg_csr *pmi, size_t row) {
    size_t node = (size_t)census->word_ids[row - 1];
    size_t grams = census->table.reading.grams != 0 ? tg_census_word(census, row).size : 0;
    return 1 + TG_GRAM_SIZES * grams + (in_graph(pmi, node) ? 1 + tg_csr_row_size(pmi, node) : 0);
}

static tg_status build_parts(tg_design *design, const tg_census *census, const tg_csr *pmi,
                             int threads, tg_error *error) {
    size_t words = census->pair_start;
    design->first_neighbor = words;
    design->first_gram = words + pmi->rows;
    design->first_pair = design->first_gram + census->table.row_count - census->gram_start;
    design->features = design->first_pair + census->gram_start - census->pair_start;
    tg_status status;
    draft rows = {0};
    TG_CHECK(TG_NEW(rows.sizes, words, error));
    for (size_t row = 0; row < words; row++)
        rows.sizes[row] = row ? most_parts(census, pmi, row) : 1;
    TG_TRY(open_draft(&rows, words, design->first_pair, error));
    add_entry(&rows, 0, 0, sqrtf(constant_mass / (float)design->texts));
#pragma omp parallel for num_threads(threads) schedule(dynamic, 256)
    for (size_t row = 1; row < words; row++) {
        size_t node = (size_t)census->word_ids[row - 1];
        add_entry(&rows, row, row, 1);
        if (in_graph(pmi, node))
            write_neighbors(&rows, design, pmi, row, node);
        if (census->table.reading.grams != 0)
            write_grams(&rows, design, census, row);
    }
    status = close_draft(&rows, design->first_gram, threads, &design->parts, error);
done:
    free(rows.sizes);
    return status;
}

tg_status tg_design_build(const tg_census *census, const tg_text *texts, size_t labeled,
                          const tg_options *options, int threads, tg_design *out, tg_error *error) {
    tg_status status;
    tg_design design = {labeled};
    tg_csr pmi = {0};
    if (options->graph_weight > 0)
        TG_TRY(build_graph(&census->corpus, options, threads, &pmi, error));
    TG_TRY(build_parts(&design, census, &pmi, threads, error));
    TG_TRY(TG_NEW(design.term_counts, labeled, error));
    TG_TRY(read_terms(&design, census, texts, threads, error));
    *out = design;
done:
    if (status != TG_OK)
        tg_design_free(&design);
    tg_csr_free(&pmi);
    return status;
}

void tg_design_free(tg_design *design) {
    free_factor(&design->terms);
    free_factor(&design->former_terms);
    free_factor(&design->parts);
    free(design->term_counts);
    *design = (tg_design){0};
}
