/* Renumbers a dataset's labels for the classes of a model or of another dataset. */
#include "base/span.h"
#include "data/classes.h"
#include "data/spelling.h"

/* The number of a label's key among `keys`; a new key gets the next one. */
static tg_status number_key(tg_distinct *keys, const char *name, bool keep_case, size_t *number,
                            tg_error *error) {
    char *key;
    TG_CHECK(tg_label_key(tg_span(name), keep_case, &key, error));
    tg_status status = tg_distinct_add(keys, tg_span(key), 0, number, error);
    free(key);
    return status;
}

/* Lists the table's names and then the dataset's new ones; `class_of` is by the dataset's class. */
static tg_status match_names(const tg_dataset *dataset, const char *const *names, size_t classes,
                             bool keep_case, tg_mapped_labels *mapped, int32_t *class_of,
                             tg_error *error) {
    tg_status status;
    tg_distinct keys = {0};
    int32_t *class_of_key;
    TG_TRY(TG_NEW(class_of_key, classes + dataset->classes, error));
    for (size_t i = 0; i < classes + dataset->classes; i++) {
        const char *name = i < classes ? names[i] : dataset->class_names[i - classes];
        size_t known = keys.count, key;
        TG_TRY(number_key(&keys, name, keep_case, &key, error));
        if (key == known)
            class_of_key[key] = (int32_t)mapped->classes;
        if (key == known || i < classes)
            mapped->class_names[mapped->classes++] = name;
        if (i >= classes)
            class_of[i - classes] = class_of_key[key];
    }
done:
    free(class_of_key);
    tg_distinct_free(&keys);
    return status;
}

tg_status tg_dataset_map_labels(const tg_dataset *dataset, const char *const *names, size_t classes,
                                bool keep_case, tg_mapped_labels *mapped, tg_error *error) {
    tg_status status;
    tg_mapped_labels result = {.labels.count = dataset->count};
    tg_lists *labels = &result.labels;
    int32_t *class_of;
    TG_TRY(TG_NEW(class_of, dataset->classes, error));
    TG_TRY(TG_NEW(result.class_names, classes + dataset->classes, error));
    TG_TRY(TG_NEW(labels->start, dataset->count + 1, error));
    TG_TRY(TG_NEW(labels->ids, dataset->labels.start[dataset->count], error));
    TG_TRY(match_names(dataset, names, classes, keep_case, &result, class_of, error));
    for (size_t i = 0; i < dataset->count; i++) {
        int32_t *list = labels->ids + labels->start[i];
        size_t size = tg_list_size(&dataset->labels, i);
        for (size_t j = 0; j < size; j++)
            list[j] = class_of[tg_list(&dataset->labels, i)[j]];
        labels->start[i + 1] = labels->start[i] + tg_sort_classes(list, size);
    }
    *mapped = result;
done:
    if (status != TG_OK)
        tg_mapped_labels_free(&result);
    free(class_of);
    return status;
}

void tg_mapped_labels_free(tg_mapped_labels *mapped) {
    tg_lists_free(&mapped->labels);
    free(mapped->class_names);
    *mapped = (tg_mapped_labels){0};
}
