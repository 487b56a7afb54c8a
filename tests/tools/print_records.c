/* Prints what the library reads from a file, one JSON object a record; notes go to stderr.
 *
 *   print_records labeled|optional|texts|stream PATH [SETTING=VALUE]...
 *
 * The settings model_text and model_label stand for the columns that a model was trained on. */
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

static void print_note(void *context, const char *message) {
    (void)context;
    fprintf(stderr, "%s\n", message);
}

static const tg_monitor monitor = {.note = print_note};

static void print_record(tg_text text, const char *key, json_t *value) {
    json_t *record = json_pack("{s:s%,s:o*}", "text", text.data, text.size, key, value);
    json_dumpf(record, stdout, 0);
    putchar('\n');
    json_decref(record);
}

static tg_status print_stream(const char *path, const tg_options *options,
                              const tg_columns *preferred, tg_error *error) {
    tg_status status;
    tg_reader *reader = NULL;
    tg_batch batch;
    TG_TRY(tg_reader_open(path, options, preferred, &monitor, &reader, error));
    do {
        TG_TRY(tg_reader_next(reader, 64, &batch, error));
        for (size_t i = 0; i < batch.count; i++)
            print_record(batch.texts[i], "id",
                         batch.ids ? json_stringn(batch.ids[i].data, batch.ids[i].size) : NULL);
        fflush(stdout);
    } while (batch.count);
done:
    tg_reader_free(reader);
    return status;
}

static tg_status print_dataset(const char *path, const char *mode, const tg_options *options,
                               const tg_columns *preferred, tg_error *error) {
    tg_label_use use = strcmp(mode, "labeled") == 0    ? TG_LABELS_REQUIRED
                       : strcmp(mode, "optional") == 0 ? TG_LABELS_OPTIONAL
                                                       : TG_LABELS_IGNORED;
    tg_dataset *dataset;
    TG_CHECK(tg_dataset_read(path, use, options, preferred, &monitor, &dataset, error));
    for (size_t i = 0; i < tg_dataset_size(dataset); i++) {
        const int32_t *classes;
        size_t count = tg_dataset_labels(dataset, i, &classes);
        json_t *labels = json_array();
        for (size_t j = 0; j < count; j++)
            json_array_append_new(labels,
                                  json_string(tg_dataset_class_name(dataset, (size_t)classes[j])));
        print_record(tg_dataset_texts(dataset)[i], "labels", labels);
    }
    tg_dataset_free(dataset);
    return TG_OK;
}

static tg_status run(int count, char **arguments, tg_error *error) {
    tg_status status;
    tg_options *options = NULL;
    tg_columns preferred = {0};
    TG_TRY(tg_options_new(&options, error));
    for (int i = 3; i < count; i++) {
        char *value = arguments[i], *name = strsep(&value, "=");
        if (strcmp(name, "model_text") == 0)
            preferred.text = value;
        else if (strcmp(name, "model_label") == 0)
            preferred.label = value;
        else
            TG_TRY(tg_options_set(options, name, value, error));
    }
    status = strcmp(arguments[1], "stream") == 0
                 ? print_stream(arguments[2], options, &preferred, error)
                 : print_dataset(arguments[2], arguments[1], options, &preferred, error);
done:
    tg_options_free(options);
    return status;
}

int main(int count, char **arguments) {
    tg_error error = {.message = "usage: print_records MODE PATH [SETTING=VALUE]..."};
    if (count >= 3 && run(count, arguments, &error) == TG_OK)
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
