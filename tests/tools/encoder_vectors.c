/* encoder_vectors ENCODER PRECISION < TEXTS.json: prints each text's vector on a line. */
#include <stdio.h>

#include "method/neural/setup.h"
#include "support/reference.h"

static tg_options options;
static tg_trainer trainer;

static tg_status print_vectors(const tg_text *texts, size_t count, tg_error *error) {
    tg_task task = {
        .texts = texts, .train_count = count, .classes = 2, .options = &options, .threads = 2};
    tg_status status;
    tg_archive *archive;
    size_t cut = 0;
    TG_CHECK(tg_archive_new("model", &archive, error));
    TG_TRY(tg_trainer_open(&trainer, &task, archive, error));
    TG_TRY(tg_fill_bank(&trainer, 0, count, NULL, &cut, error));
    for (size_t i = 0; i < tg_matrix_count(trainer.bank); i++)
        printf("%.9g%c", matrix_get(trainer.bank, i), (i + 1) % trainer.bank.cols ? ' ' : '\n');
done:
    tg_trainer_close(&trainer);
    tg_archive_free(archive);
    return status;
}

int main(int argc, char **argv) {
    static tg_text texts[1024];
    json_t *list = json_loadf(stdin, 0, NULL);
    size_t count = TG_MIN(json_array_size(list), TG_COUNT(texts));
    for (size_t i = 0; i < count; i++) {
        const json_t *text = json_array_get(list, i);
        texts[i] = (tg_text){json_string_value(text), json_string_length(text)};
    }
    tg_error error = {.message = "usage: encoder_vectors ENCODER PRECISION < TEXTS.json"};
    tg_options_init(&options);
    tg_options_preset(&options, "graph=none mix_share=0");
    bool done = argc == 3 && tg_options_set(&options, "encoder", argv[1], &error) == TG_OK &&
                tg_options_set(&options, "precision", argv[2], &error) == TG_OK &&
                print_vectors(texts, count, &error) == TG_OK;
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    json_decref(list);
    return !done;
}
