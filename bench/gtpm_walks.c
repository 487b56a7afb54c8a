/* Times the walks and their matrices for bench/gtpm_speed.py, and writes the graph for its peer.
 *
 *     gtpm_walks TEXTS GRAPH_OUT WALKS THREADS
 *
 * TEXTS has one text a line. GRAPH_OUT gets "from to count" lines. Prints the best seconds of
 * three runs, the mean of the matrices' entries (2, 1) as a check, and the number of words. */
#include <omp.h>
#include <stdio.h>

#include "base/memory.h"
#include "graph/succession.h"
#include "graph/walks.h"
#include "text/stems.h"

enum { LENGTH = 15, MIN_COUNT = 5, RUNS = 3 };

typedef struct {
    tg_text *lines;
    size_t count, capacity;
    tg_arena arena;
} line_list;

static tg_status read_lines(const char *path, line_list *out, tg_error *error) {
    FILE *file = fopen(path, "r");
    if (!file)
        return tg_fail(error, TG_ERROR_IO, "cannot read %s", path);
    tg_status status = TG_OK;
    char *line = NULL;
    size_t room = 0;
    for (ssize_t size; (size = getline(&line, &room, file)) > 0;) {
        TG_TRY(TG_RESERVE(out->lines, out->capacity, out->count + 1, error));
        char *copy = tg_arena_copy(&out->arena, line, (size_t)size);
        TG_TRY(copy ? TG_OK : tg_out_of_memory(error));
        out->lines[out->count++] = (tg_text){copy, (size_t)size};
    }
done:
    free(line);
    fclose(file);
    return status;
}

static tg_status build_graph(const char *path, int threads, tg_csr *graph, tg_error *error) {
    tg_status status;
    line_list texts = {0};
    tg_lexicon lexicon = {"english"};
    tg_stemmed stemmed = {0};
    TG_TRY(read_lines(path, &texts, error));
    TG_TRY(tg_lexicon_learn(&lexicon, texts.lines, texts.count, (tg_word_limits){MIN_COUNT}, true,
                            threads, error));
    TG_TRY(tg_read_stems(&lexicon, texts.lines, texts.count, threads, &stemmed, NULL, error));
    status = tg_succession_add(graph, &stemmed.sentences, lexicon.stems.count, false, error);
done:
    tg_stemmed_free(&stemmed);
    tg_lexicon_free(&lexicon);
    tg_arena_free(&texts.arena);
    free(texts.lines);
    return status;
}

static tg_status write_graph(const tg_csr *graph, const char *path, tg_error *error) {
    FILE *file = fopen(path, "w");
    for (size_t from = 0; file && from < graph->rows; from++)
        for (size_t e = graph->start[from]; e < graph->start[from + 1]; e++)
            fprintf(file, "%zu %d %.0f\n", from, graph->column[e], graph->value[e]);
    return file && fclose(file) == 0 ? TG_OK : tg_fail(error, TG_ERROR_IO, "cannot write %s", path);
}

static tg_status time_walks(const tg_csr *graph, tg_walk_plan plan, int threads, tg_error *error) {
    size_t cells = tg_matrix_cells(plan);
    tg_status status;
    tg_alias alias = {0};
    float *matrices = NULL;
    TG_TRY(tg_alias_build(graph, &alias, error));
    TG_TRY(TG_NEW(matrices, graph->rows * cells, error));
    double best = 1e9, turns = 0;
    for (int run = 0; run < RUNS; run++) {
        double started = omp_get_wtime();
        tg_walk_from_all(&alias, plan, 1, threads, matrices);
        double seconds = omp_get_wtime() - started;
        best = TG_MIN(best, seconds);
    }
    for (size_t node = 0; node < graph->rows; node++)
        turns += matrices[node * cells + 2 * (LENGTH + 1) + 1];
    printf("%f %f %zu\n", best, turns / (double)graph->rows, graph->rows);
done:
    tg_alias_free(&alias);
    free(matrices);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 5) {
        fputs("usage: gtpm_walks TEXTS GRAPH_OUT WALKS THREADS\n", stderr);
        return 2;
    }
    tg_walk_plan plan = {LENGTH, strtoul(argv[3], NULL, 10), true};
    int threads = (int)strtol(argv[4], NULL, 10);
    tg_status status;
    tg_error error;
    tg_csr graph = {0};
    TG_TRY(build_graph(argv[1], threads, &graph, &error));
    TG_TRY(write_graph(&graph, argv[2], &error));
    status = time_walks(&graph, plan, threads, &error);
done:
    if (status != TG_OK)
        fprintf(stderr, "%s\n", error.message);
    tg_csr_free(&graph);
    return status != TG_OK;
}
