/* No window is ever listed and no table of pairs is kept. Number the windows through the corpus,
 * and let an occurrence own those in which it is the first of its word: always a range. W(i, j) is
 * then the total overlap between the ranges of i and those of j, and only occurrences less than a
 * window apart overlap. So each word's row is counted alone, from an index of its occurrences. */
#include "graph/pmi.h"

#include <math.h>
#include <omp.h>
#include <string.h>

#include "base/dtype.h"
#include "base/memory.h"

enum { PREFETCH_AHEAD = 12, TOKENS_PER_CACHE_LINE = 5 };

typedef struct {
    int32_t word;
    int32_t first, last; /* it owns windows [first, last) */
} token;

typedef struct {
    int32_t word;
    float weight;
} edge;

typedef struct {
    edge *edges;
    size_t size;
    uint64_t weakest; /* the lowest rank that this word accepts */
} edge_row;

typedef struct {
    tg_pmi_settings settings;
    size_t words, token_count, windows;
    token *tokens;
    uint32_t *word_windows; /* [words]: W(i) */
    uint32_t *start;        /* [words + 2]: word i is at positions[start[i] .. start[i + 1]) */
    uint32_t *positions;    /* [token_count] */
    edge_row *rows;         /* [words] */
} window_index;

/* One thread's space for the row in hand; each array has words + 1 items. */
typedef struct {
    uint32_t *together; /* W(i, j); zero between rows */
    edge *edges;
} row_space;

static size_t windows_in(size_t length, size_t window) {
    return length > window ? length - window + 1 : 1;
}

size_t tg_window_count(const tg_lists *documents, size_t window) {
    size_t windows = 0;
    for (size_t d = 0; d < documents->count; d++)
        windows += windows_in(tg_list_size(documents, d), window);
    return windows;
}

/* owned_until[words] starts zeroed, and tracks the end of each word's latest range. */
static void assign_windows(window_index *index, const tg_lists *documents, int32_t *owned_until) {
    int32_t window = (int32_t)index->settings.window;
    int32_t base = 0;
    token *next = index->tokens;
    for (size_t d = 0; d < documents->count; d++) {
        int32_t length = (int32_t)tg_list_size(documents, d);
        int32_t windows = (int32_t)windows_in(length, window);
        for (int32_t at = 0; at < length; at++) {
            int32_t word = tg_list(documents, d)[at];
            int32_t first = TG_MAX(base + TG_MAX(at - window + 1, 0), owned_until[word]);
            int32_t last = base + TG_MIN(at + 1, windows);
            *next++ = (token){word, first, last};
            owned_until[word] = last;
            index->word_windows[word] += last - first;
            index->start[word + 2]++;
        }
        base += windows;
    }
}

static tg_status build_index(window_index *index, const tg_lists *documents, tg_arena *arena,
                             tg_error *error) {
    int32_t *owned_until;
    TG_CHECK(TG_ARENA_NEW(arena, owned_until, index->words, error));
    TG_CHECK(TG_NEW_DENSE(index->tokens, index->token_count, error));
    TG_CHECK(TG_NEW_DENSE(index->positions, index->token_count, error));
    TG_CHECK(TG_ARENA_NEW(arena, index->word_windows, index->words, error));
    TG_CHECK(TG_ARENA_NEW(arena, index->start, index->words + 2, error));
    assign_windows(index, documents, owned_until);
    for (size_t w = 0; w < index->words; w++)
        index->start[w + 2] += index->start[w + 1];
    for (size_t at = 0; at < index->token_count; at++)
        index->positions[index->start[index->tokens[at].word + 1]++] = (uint32_t)at;
    return TG_OK;
}

/* Counts W(word, j), lists each j met in space.edges, and gives their number. */
static size_t count_row(const window_index *index, size_t word, row_space space) {
    const token *tokens = index->tokens;
    size_t reach = index->settings.window - 1;
    size_t met = 0;
    for (size_t e = index->start[word]; e < index->start[word + 1]; e++) {
        size_t ahead = index->positions[TG_MIN(e + PREFETCH_AHEAD, index->token_count - 1)];
        for (size_t at = ahead - TG_MIN(ahead, reach);
             at < TG_MIN(ahead + reach + 1, index->token_count); at += TOKENS_PER_CACHE_LINE)
            __builtin_prefetch(&tokens[at]);
        size_t centre = index->positions[e];
        token own = tokens[centre];
        if (own.first == own.last)
            continue;
        size_t end = TG_MIN(centre + reach + 1, index->token_count);
        for (size_t at = centre - TG_MIN(centre, reach); at < end; at++) {
            token other = tokens[at];
            int32_t overlap = TG_MIN(own.last, other.last) - TG_MAX(own.first, other.first);
            uint32_t before = space.together[other.word];
            uint32_t after = before + TG_MAX(overlap, 0);
            space.together[other.word] = after;
            space.edges[met].word = other.word;
            met += (before == 0) & (after != 0);
        }
    }
    return met;
}

/* Keeps the edges of positive PMI, clears the counts, and gives the number kept. */
static size_t weigh_row(const window_index *index, size_t word, row_space space, size_t met) {
    size_t kept = 0;
    for (size_t e = 0; e < met; e++) {
        int32_t other = space.edges[e].word;
        int64_t observed = space.together[other] * (int64_t)index->windows;
        int64_t expected = (int64_t)index->word_windows[word] * index->word_windows[other];
        space.together[other] = 0;
        space.edges[kept] = (edge){other, (float)((double)observed / (double)expected)};
        kept += (observed > expected) & ((size_t)other != word);
    }
    for (size_t e = 0; e < kept; e++)
        space.edges[e].weight = logf(space.edges[e].weight);
    return kept;
}

/* Orders a word's edges by weight, with no ties, and is the same from both ends of an edge. */
static uint64_t rank_of(size_t word, edge link) {
    return (uint64_t)tg_bits_of(link.weight) << 32 | (uint32_t) ~(word ^ (size_t)link.word);
}

/* Quickselect: moves the `wanted` strongest edges to the front, the weakest of them last. */
static void select_strongest(size_t word, edge *edges, size_t size, size_t wanted) {
    for (size_t low = 0, high = size; high - low > 1;) {
        edge pivot = edges[(low + high) / 2];
        edges[(low + high) / 2] = edges[high - 1];
        size_t split = low;
        for (size_t e = low; e < high - 1; e++) {
            edge moved = edges[e];
            edges[e] = edges[split];
            edges[split] = moved;
            split += rank_of(word, moved) > rank_of(word, pivot);
        }
        edges[high - 1] = edges[split];
        edges[split] = pivot;
        if (split + 1 == wanted)
            return;
        if (split < wanted)
            low = split + 1;
        else
            high = split;
    }
}

/* False if memory ran out. */
static bool build_row(const window_index *index, size_t word, row_space space) {
    edge_row *row = &index->rows[word];
    size_t limit = index->settings.neighbors;
    row->size = weigh_row(index, word, space, count_row(index, word, space));
    if (limit && row->size > limit) {
        select_strongest(word, space.edges, row->size, limit);
        row->size = limit;
        row->weakest = rank_of(word, space.edges[limit - 1]);
    }
    row->edges = tg_allocate(row->size, sizeof(edge));
    if (row->edges)
        memcpy(row->edges, space.edges, row->size * sizeof(edge));
    return row->edges != NULL;
}

static tg_status build_rows(const window_index *index, int threads, tg_arena *arena,
                            tg_error *error) {
    size_t stride = index->words + 1;
    row_space all;
    TG_CHECK(TG_ARENA_NEW(arena, all.together, stride * threads, error));
    TG_CHECK(TG_ARENA_NEW(arena, all.edges, stride * threads, error));
    bool built = true;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 4) reduction(&& : built)
    for (size_t word = 0; word < index->words; word++) {
        size_t own = stride * omp_get_thread_num();
        built = built && build_row(index, word, (row_space){all.together + own, all.edges + own});
    }
    return built ? TG_OK : tg_out_of_memory(error);
}

static void keep_mutual_edges(edge_row *rows, size_t word) {
    edge_row *row = &rows[word];
    size_t kept = 0;
    for (size_t e = 0; e < row->size; e++) {
        edge link = row->edges[e];
        row->edges[kept] = link;
        kept += rank_of(word, link) >= rows[link.word].weakest;
    }
    row->size = kept;
}

static tg_status gather_rows(const window_index *index, int threads, tg_csr *out, tg_error *error) {
    size_t words = index->words;
    size_t entries = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 64) reduction(+ : entries)
    for (size_t word = 0; word < words; word++) {
        if (index->settings.neighbors)
            keep_mutual_edges(index->rows, word);
        entries += index->rows[word].size;
    }
    TG_CHECK(tg_csr_new(words, words, entries, out, error));
    for (size_t word = 0; word < words; word++)
        out->start[word + 1] = out->start[word] + index->rows[word].size;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 64)
    for (size_t word = 0; word < words; word++)
        for (size_t e = 0; e < index->rows[word].size; e++) {
            out->column[out->start[word] + e] = index->rows[word].edges[e].word;
            out->value[out->start[word] + e] = index->rows[word].edges[e].weight;
        }
    return TG_OK;
}

tg_status tg_pmi(const tg_lists *documents, size_t words, tg_pmi_settings settings, int threads,
                 tg_csr *out, tg_error *error) {
    window_index index = {.settings = settings,
                          .words = words,
                          .token_count = documents->start[documents->count] - documents->start[0],
                          .windows = tg_window_count(documents, settings.window)};
    if (index.token_count + documents->count > INT32_MAX)
        return tg_fail(error, TG_ERROR_UNSUPPORTED,
                       "the graph holds at most 2 billion words of text; use fewer texts");
    tg_status status;
    tg_arena arena = {0};
    TG_CHECK(TG_NEW(index.rows, words, error));
    status = build_index(&index, documents, &arena, error);
    if (status == TG_OK)
        status = build_rows(&index, threads, &arena, error);
    free(index.tokens);
    free(index.positions);
    tg_arena_free(&arena);
    if (status == TG_OK)
        status = gather_rows(&index, threads, out, error);
    for (size_t word = 0; word < words; word++)
        free(index.rows[word].edges);
    free(index.rows);
    return status;
}
