/* Writes the graph that xlgnet builds from a file, so that a peer can run on the same one.
 *
 *   graph_entries DATA OUT
 *
 * OUT holds the count of nodes, and then tg_csr's start, column and value, as they lie in memory.
 */
#include "graph/graph.h"
#include "worker.h"

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    tg_options options;
    tg_dataset *data;
    tg_corpus corpus = {0};
    tg_graph graph = {0};
    tg_options_init(&options);
    check(tg_dataset_read(argv[1], TG_LABELS_REQUIRED, &options, NULL, NULL, &data, &error));
    check(tg_corpus_build(tg_dataset_texts(data), tg_dataset_size(data),
                          tg_graph_word_limits(&options), 1, &corpus, &error));
    check(tg_graph_build(&corpus.documents, corpus.vocabulary.count, tg_graph_settings(&options), 1,
                         &graph, &error));
    const tg_csr *matrix = &graph.adjacency;
    FILE *out = fopen(argv[2], "wb");
    if (out) {
        fwrite(&matrix->rows, sizeof matrix->rows, 1, out);
        fwrite(matrix->start, sizeof *matrix->start, matrix->rows + 1, out);
        fwrite(matrix->column, sizeof *matrix->column, tg_csr_entries(matrix), out);
        fwrite(matrix->value, sizeof *matrix->value, tg_csr_entries(matrix), out);
    }
    bool failed = !out || (ferror(out) | fclose(out));
    if (failed)
        perror(argv[2]);
    tg_graph_free(&graph);
    tg_corpus_free(&corpus);
    tg_dataset_free(data);
    return failed;
}
