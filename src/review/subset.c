#include "review/subset.h"

tg_status tg_subset_init(tg_subset *subset, const tg_dataset *like, tg_error *error) {
    *subset = (tg_subset){{.layout = like->layout,
                           .multi_label = like->multi_label,
                           .label_separator = like->label_separator,
                           .classes = like->classes,
                           .class_names = like->class_names}};
    tg_lists *labels = &subset->data.labels;
    TG_CHECK(TG_RESERVE(labels->ids, subset->label_capacity, 1, error));
    TG_CHECK(TG_RESERVE(labels->start, subset->start_capacity, 1, error));
    labels->start[0] = 0;
    return TG_NEW(subset->data.class_sizes, like->classes, error);
}

tg_status tg_subset_add(tg_subset *subset, tg_text text, const int32_t *labels, size_t label_count,
                        tg_error *error) {
    tg_dataset *data = &subset->data;
    size_t end = data->labels.start[data->count];
    TG_CHECK(TG_RESERVE(data->texts, subset->text_capacity, data->count + 1, error));
    TG_CHECK(TG_RESERVE(data->labels.start, subset->start_capacity, data->count + 2, error));
    TG_CHECK(TG_RESERVE(data->labels.ids, subset->label_capacity, end + label_count, error));
    for (size_t i = 0; i < label_count; i++) {
        data->labels.ids[end++] = labels[i];
        data->class_sizes[labels[i]]++;
    }
    data->texts[data->count++] = text;
    data->labels.count = data->count;
    data->labels.start[data->count] = end;
    data->labeled_count += label_count > 0;
    return TG_OK;
}

void tg_subset_free(tg_subset *subset) {
    free(subset->data.texts);
    free(subset->data.class_sizes);
    tg_lists_free(&subset->data.labels);
    *subset = (tg_subset){0};
}

tg_status tg_subset_add_unseen(tg_subset *subset, const tg_dataset *source, tg_distinct *seen,
                               size_t *positions, tg_error *error) {
    for (size_t i = 0; i < source->count; i++) {
        size_t next = seen->count, number;
        TG_CHECK(tg_distinct_add(seen, source->texts[i], 0, &number, error));
        if (number != next || !source->texts[i].size)
            continue;
        TG_CHECK(tg_subset_add(subset, source->texts[i], NULL, 0, error));
        if (positions)
            *positions++ = i;
    }
    return TG_OK;
}

tg_status tg_see_labeled(const tg_dataset *data, tg_distinct *seen, tg_error *error) {
    for (size_t i = 0, number; i < data->count; i++)
        if (tg_list_size(&data->labels, i))
            TG_CHECK(tg_distinct_add(seen, data->texts[i], 0, &number, error));
    return TG_OK;
}
