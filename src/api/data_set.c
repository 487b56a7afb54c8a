/* Datasets: read from a file or copied from memory. */
#include "data/labels.h"
#include "data/layout.h"
#include "data/paraphrases.h"
#include "data/records.h"

typedef struct {
    tg_dataset *dataset;
    size_t capacity, id_capacity, line_capacity, paraphrase_capacity;
    bool with_ids, with_paraphrases;
    tg_label_cells cells;
} builder;

static tg_status keep(tg_dataset *dataset, tg_text text, tg_text *copy, tg_error *error) {
    *copy = (tg_text){tg_arena_copy(&dataset->arena, text.data, text.size), text.size};
    return copy->data ? TG_OK : tg_out_of_memory(error);
}

static tg_status add_record(builder *b, tg_record record, tg_error *error) {
    tg_dataset *dataset = b->dataset;
    size_t at = dataset->count;
    TG_CHECK(TG_RESERVE(dataset->texts, b->capacity, at + 1, error));
    TG_CHECK(keep(dataset, record.text, &dataset->texts[at], error));
    TG_CHECK(TG_RESERVE(dataset->lines, b->line_capacity, at + 1, error));
    dataset->lines[at] = record.line;
    if (b->with_ids) {
        TG_CHECK(TG_RESERVE(dataset->ids, b->id_capacity, at + 1, error));
        TG_CHECK(keep(dataset, tg_trim(record.id), &dataset->ids[at], error));
    }
    for (size_t i = 0; b->with_paraphrases && i < TG_PARAPHRASES; i++) {
        size_t cell = at * TG_PARAPHRASES + i;
        TG_CHECK(TG_RESERVE(dataset->paraphrases, b->paraphrase_capacity, cell + 1, error));
        TG_CHECK(keep(dataset, tg_trim(record.paraphrases[i]), &dataset->paraphrases[cell], error));
    }
    dataset->count++;
    return tg_label_cells_add(&b->cells, record.label, record.line, error);
}

/* Hands the dataset over if all went well, and frees the rest. */
static tg_status conclude(builder *b, tg_status status, tg_dataset **dataset) {
    tg_label_cells_free(&b->cells);
    if (status == TG_OK)
        *dataset = b->dataset;
    else
        tg_dataset_free(b->dataset);
    return status;
}

static tg_status read_records(builder *b, tg_records *records, tg_error *error) {
    const tg_input *input = &records->input;
    tg_dataset *dataset = b->dataset;
    b->with_paraphrases = tg_paraphrases_read(input, &records->choice) > 0;
    for (;;) {
        tg_record record;
        TG_CHECK(tg_records_next(records, true, &record, error));
        if (!record.line)
            break;
        TG_CHECK(add_record(b, record, error));
    }
    if (!dataset->count)
        return tg_fail(error, TG_ERROR_FORMAT, "%s has no records%s", input->source.name,
                       input->format == TG_TABLE && input->named ? ", only a header" : "");
    TG_CHECK(tg_copy_layout(input, &records->choice, &dataset->arena, &dataset->layout, error));
    TG_CHECK(tg_assign_labels(dataset, &b->cells, input->options, input->monitor, error));
    if (input->use == TG_LABELS_REQUIRED && !dataset->labeled_count)
        return tg_fail(
            error, TG_ERROR_FORMAT,
            "%s: no row has a label; if they are in another column, name it with --label",
            input->source.name);
    return TG_OK;
}

static tg_status read_file(const char *path, tg_label_use use, bool streaming,
                           const tg_options *options, const tg_columns *preferred,
                           const tg_monitor *monitor, tg_dataset **dataset, tg_error *error) {
    tg_status status;
    builder b = {.with_ids = streaming && options && *options->id};
    tg_records *records = NULL;
    TG_TRY(TG_NEW(b.dataset, 1, error));
    TG_TRY(tg_records_open(path, use, streaming, options, preferred, monitor, &records, error));
    TG_TRY(read_records(&b, records, error));
done:
    tg_records_free(records);
    return conclude(&b, status, dataset);
}

tg_status tg_dataset_read(const char *path, tg_label_use use, const tg_options *options,
                          const tg_columns *preferred, const tg_monitor *monitor,
                          tg_dataset **dataset, tg_error *error) {
    return read_file(path, use, false, options, preferred, monitor, dataset, error);
}

tg_status tg_dataset_read_all(const char *path, tg_label_use use, const tg_options *options,
                              const tg_columns *preferred, const tg_monitor *monitor,
                              tg_dataset **dataset, tg_error *error) {
    return read_file(path, use, true, options, preferred, monitor, dataset, error);
}

/* A text from memory is numbered from 1, as lines are, and its labels make a list cell. */
static tg_status copy_record(builder *b, tg_text text, const tg_text *labels, size_t label_count,
                             tg_buffer *cell, tg_error *error) {
    size_t number = b->dataset->count + 1;
    bool valid = tg_is_utf8(text);
    cell->size = 0;
    for (size_t i = 0; i < label_count; i++) {
        valid &= tg_is_utf8(labels[i]);
        TG_CHECK(tg_append_item(cell, labels[i], error));
    }
    if (!valid)
        return tg_fail(error, TG_ERROR_FORMAT, "text %zu or its label is not UTF-8", number);
    tg_record record = {.line = number, .text = tg_trim(text), .label = {cell->data, cell->size}};
    return add_record(b, record, error);
}

tg_status tg_dataset_new(const tg_text *texts, size_t count, const tg_text *labels,
                         const size_t *label_counts, const tg_options *options,
                         const tg_monitor *monitor, tg_dataset **dataset, tg_error *error) {
    if (!count)
        return tg_fail(error, TG_ERROR_ARGUMENT, "a dataset needs at least one text");
    tg_status status;
    builder b = {0};
    tg_buffer cell = {0};
    tg_options settings = tg_options_or_defaults(options);
    TG_TRY(TG_NEW(b.dataset, 1, error));
    tg_text columns;
    TG_TRY(keep(b.dataset, tg_span(settings.text), &columns, error));
    b.dataset->layout = (tg_layout){"memory", "memory", .columns = {columns.data, ""}};
    for (size_t i = 0; i < count; i++) {
        size_t label_count = !labels ? 0 : label_counts ? label_counts[i] : 1;
        TG_TRY(copy_record(&b, texts[i], labels, label_count, &cell, error));
        if (labels)
            labels += label_count;
    }
    TG_TRY(tg_assign_labels(b.dataset, &b.cells, &settings, monitor, error));
done:
    free(cell.data);
    return conclude(&b, status, dataset);
}

void tg_dataset_free(tg_dataset *dataset) {
    if (!dataset)
        return;
    free(dataset->texts);
    free(dataset->ids);
    free(dataset->lines);
    free(dataset->paraphrases);
    tg_lists_free(&dataset->labels);
    tg_arena_free(&dataset->arena);
    free(dataset);
}

const tg_layout *tg_dataset_layout(const tg_dataset *dataset) {
    return &dataset->layout;
}

size_t tg_dataset_size(const tg_dataset *dataset) {
    return dataset->count;
}

const tg_text *tg_dataset_texts(const tg_dataset *dataset) {
    return dataset->texts;
}

const tg_text *tg_dataset_ids(const tg_dataset *dataset) {
    return dataset->ids;
}

size_t tg_dataset_line(const tg_dataset *dataset, size_t index) {
    return index < dataset->count ? dataset->lines[index] : 0;
}

bool tg_dataset_is_multi_label(const tg_dataset *dataset) {
    return dataset->multi_label;
}

size_t tg_dataset_labels(const tg_dataset *dataset, size_t index, const int32_t **classes) {
    bool exists = index < dataset->count;
    *classes = exists ? tg_list(&dataset->labels, index) : NULL;
    return exists ? tg_list_size(&dataset->labels, index) : 0;
}

size_t tg_dataset_class_count(const tg_dataset *dataset) {
    return dataset->classes;
}

const char *tg_dataset_class_name(const tg_dataset *dataset, size_t index) {
    return index < dataset->classes ? dataset->class_names[index] : NULL;
}

size_t tg_dataset_class_size(const tg_dataset *dataset, size_t index) {
    return index < dataset->classes ? dataset->class_sizes[index] : 0;
}
