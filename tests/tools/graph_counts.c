/* graph_counts THREADS [NEIGHBORS] < IDS: builds the graph, and prints its counts and time as JSON.
 * IDS holds 32-bit word ids, with -1 after each document. */
#include <omp.h>
#include <stdio.h>

#include "base/memory.h"
#include "graph/graph.h"

static tg_status read_documents(tg_lists *documents, size_t *words, tg_error *error) {
    size_t size = 0, id_capacity = 0, start_capacity = 1;
    TG_CHECK(TG_NEW(documents->start, 1, error));
    for (int32_t id; fread(&id, sizeof id, 1, stdin) == 1;) {
        TG_CHECK(TG_RESERVE(documents->ids, id_capacity, size + 1, error));
        TG_CHECK(TG_RESERVE(documents->start, start_capacity, documents->count + 2, error));
        if (id < 0) {
            documents->start[++documents->count] = size;
        } else {
            documents->ids[size++] = id;
            *words = TG_MAX(*words, (size_t)id + 1);
        }
    }
    return TG_OK;
}

static void print_counts(const tg_graph *graph, size_t windows, double seconds) {
    const tg_csr *adjacency = &graph->adjacency;
    size_t entries = tg_csr_entries(adjacency);
    size_t links = adjacency->start[graph->documents] - graph->documents;
    double sum = 0;
    for (size_t e = 0; e < entries; e++)
        sum += adjacency->value[e];
    printf("{\"words\": %zu, \"windows\": %zu, \"document_word\": %zu, \"word_word\": %zu, "
           "\"sum\": %.3f, \"seconds\": %.4f}\n",
           graph->words, windows, links, entries - adjacency->rows - 2 * links, sum, seconds);
}

int main(int argc, char **argv) {
    int threads = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    tg_options options;
    tg_options_init(&options);
    tg_pmi_settings settings = tg_graph_settings(&options);
    if (argc > 2)
        settings.neighbors = strtoull(argv[2], NULL, 10);
    tg_error error;
    tg_status status;
    tg_lists documents = {0};
    tg_graph graph = {0};
    size_t words = 0;
    TG_TRY(read_documents(&documents, &words, &error));
    double begun = omp_get_wtime();
    TG_TRY(tg_graph_build(&documents, words, settings, threads, &graph, &error));
    print_counts(&graph, tg_window_count(&documents, settings.window), omp_get_wtime() - begun);
done:
    if (status != TG_OK)
        fprintf(stderr, "%s\n", error.message);
    tg_graph_free(&graph);
    tg_lists_free(&documents);
    return status != TG_OK;
}
