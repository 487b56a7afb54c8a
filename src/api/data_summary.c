/* What `inspect` says of a dataset's texts. */
#include "api/data_summary.h"

#include "base/span.h"
#include "data/copies.h"

static int compare_sizes(const void *left, const void *right) {
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

static size_t count_characters(tg_text text) {
    size_t characters = 0;
    for (size_t i = 0; i < text.size; i++)
        characters += !tg_is_continuation(text.data[i]);
    return characters;
}

/* By nearest rank. */
static size_t percentile(const size_t *sorted, size_t count, size_t percent) {
    return sorted[TG_CEIL_DIV(count * percent, 100) - 1];
}

static tg_status measure_lengths(const tg_dataset *dataset, tg_dataset_summary *summary,
                                 tg_error *error) {
    size_t count = dataset->count, total = 0, *lengths;
    TG_CHECK(TG_NEW(lengths, count, error));
    for (size_t i = 0; i < count; i++) {
        lengths[i] = count_characters(dataset->texts[i]);
        total += lengths[i];
        summary->empty += !lengths[i];
    }
    qsort(lengths, count, sizeof *lengths, compare_sizes);
    summary->characters.shortest = lengths[0];
    summary->characters.median = percentile(lengths, count, 50);
    summary->characters.percentile_95 = percentile(lengths, count, 95);
    summary->characters.longest = lengths[count - 1];
    summary->characters.mean = (double)total / (double)count;
    free(lengths);
    return TG_OK;
}

bool tg_same_labels(const tg_dataset *dataset, size_t a, size_t b) {
    const tg_lists *labels = &dataset->labels;
    size_t size = tg_list_size(labels, a);
    return size == tg_list_size(labels, b) &&
           memcmp(tg_list(labels, a), tg_list(labels, b), size * sizeof *labels->ids) == 0;
}

static tg_status count_duplicates(const tg_dataset *dataset, tg_dataset_summary *summary,
                                  tg_error *error) {
    tg_status status;
    size_t *group_of, groups;
    size_t *first_labeled = NULL; /* [groups]: a text's position plus 1, or 0 */
    TG_TRY(tg_group_copies(dataset, &group_of, &groups, error));
    TG_TRY(TG_NEW(first_labeled, groups, error));
    summary->duplicates = dataset->count - groups;
    for (size_t i = 0; i < dataset->count; i++) {
        size_t *first = &first_labeled[group_of[i]];
        if (!tg_list_size(&dataset->labels, i))
            continue;
        if (!*first)
            *first = i + 1;
        summary->conflicting += !tg_same_labels(dataset, *first - 1, i);
    }
done:
    free(group_of);
    free(first_labeled);
    return status;
}

tg_status tg_dataset_summarize(const tg_dataset *dataset, tg_dataset_summary *summary,
                               tg_error *error) {
    *summary = (tg_dataset_summary){.documents = dataset->count,
                                    .unlabeled = dataset->count - dataset->labeled_count};
    TG_CHECK(measure_lengths(dataset, summary, error));
    return count_duplicates(dataset, summary, error);
}
