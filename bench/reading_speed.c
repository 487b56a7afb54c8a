/* How fast files become records, streamed as for `predict` and read whole as for `train`.
 *
 *   reading_speed FILE...
 *
 * Rates are of the texts' bytes over CPU time, the best of a few runs. */
#include <stdio.h>
#include <time.h>

#include "base/memory.h"

enum { RUNS = 3, BATCH = 4096 };

typedef tg_status reading(const char *path, size_t *bytes, tg_error *error);

static size_t total_size(const tg_text *texts, size_t count) {
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += texts[i].size;
    return bytes;
}

static tg_status read_stream(const char *path, size_t *bytes, tg_error *error) {
    tg_status status;
    tg_reader *reader = NULL;
    tg_batch batch;
    TG_TRY(tg_reader_open(path, NULL, NULL, NULL, &reader, error));
    do {
        TG_TRY(tg_reader_next(reader, BATCH, &batch, error));
        *bytes += total_size(batch.texts, batch.count);
    } while (batch.count);
done:
    tg_reader_free(reader);
    return status;
}

static tg_status read_whole(const char *path, size_t *bytes, tg_error *error) {
    tg_dataset *dataset;
    TG_CHECK(tg_dataset_read(path, TG_LABELS_OPTIONAL, NULL, NULL, NULL, &dataset, error));
    *bytes += total_size(tg_dataset_texts(dataset), tg_dataset_size(dataset));
    tg_dataset_free(dataset);
    return TG_OK;
}

static tg_status measure(reading *read_file, const char *path, double *rate, tg_error *error) {
    for (int run = 0; run < RUNS; run++) {
        size_t bytes = 0;
        clock_t start = clock();
        TG_CHECK(read_file(path, &bytes, error));
        double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
        *rate = TG_MAX(*rate, (double)bytes / 1e6 / seconds);
    }
    return TG_OK;
}

int main(int count, char **arguments) {
    printf("%14s %14s  file\n", "streamed MB/s", "whole MB/s");
    for (int i = 1; i < count; i++) {
        tg_error error;
        double streamed = 0, whole = 0;
        if (measure(read_stream, arguments[i], &streamed, &error) != TG_OK ||
            measure(read_whole, arguments[i], &whole, &error) != TG_OK) {
            fprintf(stderr, "%s\n", error.message);
            return 1;
        }
        printf("%14.0f %14.0f  %s\n", streamed, whole, arguments[i]);
    }
    return 0;
}
