#include "method/gtpm/nodes.h"

#include "base/memory.h"
#include "graph/tfidf.h"
#include "method/stored_floats.h"
#include "method/stored_vocabulary.h"

enum { FEWEST_OCCURRENCES = 2, COUNT_BINS = 1024 };

static const float PAIR_WEIGHT = 0.5F;

static tg_text pair_key(const int32_t words[2]) {
    return (tg_text){(const char *)words, 2 * sizeof *words};
}

static size_t count_bin(float count) {
    return (size_t)TG_MIN(count, COUNT_BINS - 1);
}

/* The pairs are the heaviest edges of the directed graph. Ties go to the commoner first word. */
static tg_status choose_pairs(const tg_csr *graph, size_t most, tg_vocabulary *pairs,
                              tg_error *error) {
    size_t room[COUNT_BINS] = {0}; /* how many edges of each count may be kept */
    for (size_t e = 0; e < tg_csr_entries(graph); e++)
        room[count_bin(graph->value[e])]++;
    for (size_t bin = COUNT_BINS; bin--;) {
        room[bin] = bin < FEWEST_OCCURRENCES ? 0 : TG_MIN(room[bin], most);
        most -= room[bin];
    }
    for (size_t w = 0; w < graph->rows; w++)
        for (size_t e = graph->start[w]; e < graph->start[w + 1]; e++) {
            size_t *left = &room[count_bin(graph->value[e])];
            int32_t words[2] = {(int32_t)w, graph->column[e]}, id;
            if (*left) {
                --*left;
                TG_CHECK(tg_vocabulary_add(pairs, pair_key(words), &id, error));
            }
        }
    return TG_OK;
}

/* Each text's known pairs. Free `out` even after a failure. */
static tg_status find_pairs(const tg_vocabulary *pairs, const tg_stemmed *texts, int threads,
                            tg_lists *out, tg_error *error) {
    const tg_lists *documents = &texts->documents, *sentences = &texts->sentences;
    out->count = documents->count;
    TG_CHECK(TG_NEW(out->start, documents->count + 1, error));
    TG_CHECK(TG_NEW(out->ids, documents->start[documents->count], error));
    /* First the pair that begins at each word, in that word's place. */
#pragma omp parallel for num_threads(threads) schedule(dynamic, 256) if (sentences->count > 256)
    for (size_t s = 0; s < sentences->count; s++)
        for (size_t at = sentences->start[s]; at < sentences->start[s + 1]; at++)
            out->ids[at] = at + 1 < sentences->start[s + 1]
                               ? tg_vocabulary_find(pairs, pair_key(sentences->ids + at))
                               : TG_UNKNOWN;
    for (size_t d = 0, kept = 0; d < documents->count; d++) {
        for (size_t at = documents->start[d]; at < documents->start[d + 1]; at++) {
            out->ids[kept] = out->ids[at];
            kept += out->ids[at] != TG_UNKNOWN;
        }
        out->start[d + 1] = kept;
    }
    return TG_OK;
}

static tg_status measure_idf(const tg_lists *documents, size_t terms, int threads, float *idf,
                             tg_error *error) {
    tg_csr counts;
    TG_CHECK(tg_term_counts(documents, terms, threads, &counts, error));
    tg_status status = tg_inverse_frequencies(&counts, idf, error);
    tg_csr_free(&counts);
    return status;
}

tg_status tg_nodes_fit(const tg_gtpm_corpus *corpus, size_t most_pairs, int threads,
                       tg_archive *archive, tg_error *error) {
    size_t words = corpus->lexicon.stems.count;
    tg_status status;
    tg_csr graph = {0};
    tg_vocabulary pairs = {0};
    tg_lists found = {0};
    float *idf;
    TG_TRY(tg_gtpm_graph(corpus, true, &graph, error));
    TG_TRY(choose_pairs(&graph, most_pairs, &pairs, error));
    TG_TRY(tg_vocabulary_store(&pairs, archive, "pairs", error));
    TG_TRY(find_pairs(&pairs, &corpus->texts, threads, &found, error));
    TG_TRY(tg_add_floats(archive, "nodes.idf", 1, words + pairs.count, &idf, error));
    TG_TRY(measure_idf(&corpus->texts.documents, words, threads, idf, error));
    status = measure_idf(&found, pairs.count, threads, idf + words, error);
done:
    tg_csr_free(&graph);
    tg_vocabulary_free(&pairs);
    tg_lists_free(&found);
    return status;
}

tg_status tg_nodes_open(const tg_archive *archive, tg_nodes *out, tg_error *error) {
    TG_CHECK(tg_lexicon_open(archive, &out->lexicon, error));
    TG_CHECK(tg_vocabulary_open(archive, "pairs", &out->pairs, error));
    out->words = out->lexicon.stems.count;
    out->count = out->words + out->pairs.count + 1;
    return tg_open_floats(archive, "nodes.idf", 1, out->count - 1, &out->idf, error);
}

static void append_row(tg_csr *to, size_t row, const tg_csr *from, size_t first_column,
                       float scale) {
    for (size_t e = from->start[row]; e < from->start[row + 1]; e++)
        tg_csr_append(to, row, first_column + (size_t)from->column[e], scale * from->value[e]);
}

tg_status tg_nodes_weigh(const tg_nodes *nodes, const tg_stemmed *texts, int threads, tg_csr *out,
                         tg_error *error) {
    size_t count = texts->documents.count;
    tg_status status;
    tg_lists found = {0};
    tg_csr words = {0}, pairs = {0};
    TG_TRY(find_pairs(&nodes->pairs, texts, threads, &found, error));
    TG_TRY(tg_unit_tfidf(&texts->documents, nodes->words, nodes->idf, threads, &words, error));
    TG_TRY(tg_unit_tfidf(&found, nodes->pairs.count, nodes->idf + nodes->words, threads, &pairs,
                         error));
    size_t entries = tg_csr_entries(&words) + tg_csr_entries(&pairs) + count;
    TG_TRY(tg_csr_new(count, nodes->count, entries, out, error));
    for (size_t d = 0; d < count; d++) {
        tg_csr_begin_row(out, d);
        append_row(out, d, &words, 0, 1);
        append_row(out, d, &pairs, nodes->words, PAIR_WEIGHT);
        tg_csr_append(out, d, nodes->count - 1, 1);
    }
done:
    tg_lists_free(&found);
    tg_csr_free(&words);
    tg_csr_free(&pairs);
    return status;
}
