/* Data files. The first line of an input holds the file's extension and settings, joined by &. */
#include <stdio.h>
#include <unistd.h>

#include "base/options.h"
#include "base/span.h"
#include "support/fuzz.h"

mutator *const mutate = LLVMFuzzerMutate;

static void read_settings(tg_text line, char *name, size_t room, tg_options *options) {
    char *copy = strndup(line.data, line.size), *rest = copy;
    const char *extension = strsep(&rest, "&");
    snprintf(name, room, "data.%.*s", (int)strcspn(extension, "/"), extension);
    tg_options_init(options);
    for (char *value; (value = strsep(&rest, "&"));) {
        const char *setting = strsep(&value, "=");
        if (value)
            tg_options_set(options, setting, value, NULL);
    }
    free(copy);
}

/* The stream gives the texts that reading the whole file does. */
static void read_both_ways(const char *name, const tg_options *options) {
    tg_dataset *whole = NULL;
    tg_reader *reader = NULL;
    tg_batch batch;
    size_t count = 0;
    tg_dataset_read_all(name, TG_LABELS_IGNORED, options, NULL, NULL, &whole, NULL);
    tg_status status = tg_reader_open(name, options, NULL, NULL, &reader, NULL);
    while (status == TG_OK && (status = tg_reader_next(reader, 3, &batch, NULL)) == TG_OK &&
           batch.count) {
        for (size_t i = 0; i < batch.count; i++, count++) {
            require(tg_is_utf8(batch.texts[i]));
            require(!whole || (count < tg_dataset_size(whole) &&
                               tg_same_text(batch.texts[i], tg_dataset_texts(whole)[count])));
        }
    }
    require(!whole || (status == TG_OK && count == tg_dataset_size(whole)));
    tg_reader_free(reader);
    tg_dataset_free(whole);
}

static void ignore_note(void *context, const char *message) {
    (void)context, (void)message;
}

static void read_labelled(const char *name, tg_label_use use, const tg_options *options) {
    tg_dataset *data;
    tg_dataset_summary summary;
    const tg_columns *preferred = use == TG_LABELS_OPTIONAL ? &(tg_columns){"body", "team"} : NULL;
    if (tg_dataset_read(name, use, options, preferred, &(tg_monitor){ignore_note}, &data, NULL))
        return;
    require(tg_dataset_summarize(data, &summary, NULL) == TG_OK);
    for (size_t c = 0; c < tg_dataset_class_count(data); c++)
        require(tg_is_utf8(tg_span(tg_dataset_class_name(data, c))));
    tg_dataset_free(data);
}

void fuzz(tg_text input) {
    const char *line_end = memchr(input.data, '\n', input.size);
    if (!line_end)
        return;
    static tg_options options;
    char name[16];
    read_settings(tg_between(input.data, line_end), name, sizeof name, &options);
    write_file(name, tg_between(line_end + 1, tg_end(input)));
    read_both_ways(name, &options);
    read_labelled(name, TG_LABELS_REQUIRED, &options);
    read_labelled(name, TG_LABELS_OPTIONAL, &options);
    unlink(name);
}
