#include "api/task.h"

#include "base/monitor.h"

/* A task under construction. */
typedef struct {
    tg_task *task;
    tg_text *texts;
    size_t count;
} gathering;

static tg_status check_classes(const tg_dataset *data, tg_error *error) {
    const char *name = data->layout.name;
    if (!data->labeled_count)
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s: no text has a label, so the training split is empty", name);
    if (data->classes < 2)
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s: the only class is '%s', and training needs at least two; add texts of "
                       "another class, or name the right column with --label",
                       name, data->class_names[0]);
    return TG_OK;
}

static size_t label_total(const tg_dataset *dataset) {
    return dataset ? dataset->labels.start[dataset->count] : 0;
}

/* Adds a text with those of its labels that are classes of the task; false if there is none. */
static bool add_labeled(gathering *into, tg_text text, const tg_lists *labels, size_t index) {
    tg_lists *out = &into->task->labels;
    size_t end = out->start[out->count];
    for (size_t i = 0; i < tg_list_size(labels, index); i++)
        if ((size_t)tg_list(labels, index)[i] < into->task->classes)
            out->ids[end++] = tg_list(labels, index)[i];
    if (end == out->start[out->count])
        return false;
    out->start[++out->count] = end;
    into->texts[into->count++] = text;
    return true;
}

static tg_status add_validation(gathering *into, const tg_dataset *data, const tg_dataset *valid,
                                tg_error *error) {
    tg_task *task = into->task;
    if (valid->multi_label && !data->multi_label)
        return tg_fail(error, TG_ERROR_ARGUMENT, "%s is multi-label but %s is not",
                       valid->layout.name, data->layout.name);
    tg_mapped_labels mapped = {0};
    TG_CHECK(tg_dataset_map_labels(valid, data->class_names, data->classes,
                                   task->options->keep_case, &mapped, error));
    for (size_t i = 0; i < valid->count; i++)
        task->valid_count += add_labeled(into, valid->texts[i], &mapped.labels, i);
    if (mapped.classes > data->classes)
        tg_note(task->monitor,
                "%s: ignoring the labels that training lacks (%zu, such as '%s'), and the texts "
                "that have no other (%zu)",
                valid->layout.name, mapped.classes - data->classes,
                mapped.class_names[data->classes], valid->labeled_count - task->valid_count);
    tg_mapped_labels_free(&mapped);
    if (!task->valid_count)
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s: no text has a label from %s, so the validation split is empty",
                       valid->layout.name, data->layout.name);
    return TG_OK;
}

/* The training texts are the first of `order`. */
static tg_status add_paraphrases(tg_task *task, const tg_dataset *data, const size_t *order,
                                 tg_error *error) {
    tg_text(*rows)[TG_PARAPHRASES];
    TG_CHECK(TG_NEW(rows, task->train_count, error));
    for (size_t i = 0; i < task->train_count; i++)
        memcpy(rows[i], data->paraphrases + order[i] * TG_PARAPHRASES, sizeof *rows);
    task->paraphrases = *rows;
    return TG_OK;
}

tg_status tg_task_gather(tg_task *task, const tg_dataset *data, const tg_dataset *valid,
                         const tg_dataset *unlabeled, tg_error *error) {
    TG_CHECK(check_classes(data, error));
    task->classes = data->classes;
    task->multi_label = data->multi_label;
    task->valid_given = valid != NULL;

    gathering into = {task};
    size_t most_labeled = data->count + (valid ? valid->count : 0);
    TG_CHECK(TG_NEW(task->labels.start, most_labeled + 1, error));
    TG_CHECK(TG_NEW(task->labels.ids, label_total(data) + label_total(valid), error));
    TG_CHECK(TG_NEW(into.texts, most_labeled + (unlabeled ? unlabeled->count : 0), error));
    task->texts = into.texts;

    tg_split split = {0};
    tg_status status;
    TG_TRY(tg_dataset_split(data, valid ? 0 : task->options->valid_share,
                            (uint64_t)task->options->seed, &split, error));
    task->train_count = split.train_count;
    task->valid_count = split.valid_count;
    for (size_t i = 0; i < data->labeled_count; i++)
        add_labeled(&into, data->texts[split.order[i]], &data->labels, split.order[i]);
    if (data->paraphrases)
        TG_TRY(add_paraphrases(task, data, split.order, error));
    if (valid)
        TG_TRY(add_validation(&into, data, valid, error));
    for (size_t i = data->labeled_count; i < data->count; i++)
        into.texts[into.count++] = data->texts[split.order[i]];
    for (size_t i = 0; unlabeled && i < unlabeled->count; i++)
        into.texts[into.count++] = unlabeled->texts[i];
    task->unlabeled_count = into.count - task->labels.count;
done:
    free(split.order);
    return status;
}
