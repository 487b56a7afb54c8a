/* subword_ids TOKENIZER.json TEXTS MAX_TOKENS THREADS
 *
 * TEXTS holds each text followed by the byte 0xFF. Prints a line of JSON with the count of texts
 * that were cut and the CPU seconds spent, then a line of ids for each text. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/file.h"
#include "base/memory.h"
#include "text/subword/tokenizer.h"

static double seconds_since(clock_t start) {
    return (double)(clock() - start) / CLOCKS_PER_SEC;
}

static tg_status split_texts(tg_text rest, tg_text **texts, size_t *count, tg_error *error) {
    size_t capacity = 0;
    for (const char *end; rest.size && (end = memchr(rest.data, 0xFF, rest.size));) {
        size_t size = (size_t)(end - rest.data);
        TG_CHECK(TG_RESERVE(*texts, capacity, *count + 1, error));
        (*texts)[(*count)++] = (tg_text){rest.data, size};
        rest = (tg_text){end + 1, rest.size - size - 1};
    }
    return TG_OK;
}

static void print_lists(const tg_lists *lists) {
    for (size_t i = 0; i < lists->count; i++) {
        for (size_t j = 0; j < tg_list_size(lists, i); j++)
            printf("%d ", tg_list(lists, i)[j]);
        putchar('\n');
    }
}

int main(int argc, char **argv) {
    if (argc != 5) {
        fputs("usage: subword_ids TOKENIZER.json TEXTS MAX_TOKENS THREADS\n", stderr);
        return 2;
    }
    tg_status status;
    tg_error error;
    tg_text json = {0}, input = {0}, *texts = NULL;
    tg_tokenizer *tokenizer = NULL;
    tg_lists ids = {0};
    size_t count = 0, cut;
    TG_TRY(tg_file_map(argv[1], &json, &error));
    TG_TRY(tg_file_map(argv[2], &input, &error));
    TG_TRY(split_texts(input, &texts, &count, &error));

    clock_t start = clock();
    TG_TRY(tg_tokenizer_open(json, argv[1], &tokenizer, &error));
    double open_seconds = seconds_since(start);
    start = clock();
    TG_TRY(tg_tokenizer_encode(tokenizer, texts, count, strtoull(argv[3], NULL, 10),
                               (int)strtol(argv[4], NULL, 10), &ids, &cut, &error));
    printf("{\"size\": %zu, \"cut\": %zu, \"open_seconds\": %f, \"encode_seconds\": %f}\n",
           tg_tokenizer_size(tokenizer), cut, open_seconds, seconds_since(start));
    print_lists(&ids);
done:
    if (status != TG_OK)
        fprintf(stderr, "%s\n", error.message);
    tg_lists_free(&ids);
    tg_tokenizer_free(tokenizer);
    free(texts);
    tg_file_unmap(&input);
    tg_file_unmap(&json);
    return status != TG_OK;
}
