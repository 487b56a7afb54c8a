/* Gathers the spellings of labels into classes. */
#pragma once

#include "data/dataset.h"
#include "data/distinct.h"

typedef struct {
    const char *name; /* as tg_label_name gives it */
    size_t uses;
    size_t group; /* the same for spellings of one label */
} tg_spelling;

/* Starts zeroed, but for `keep_case`. */
typedef struct {
    bool keep_case;
    tg_spelling *spellings; /* [names.count] */
    size_t capacity;
    tg_distinct names, keys; /* numbering spellings and groups */
    tg_arena arena;
} tg_class_table;

/* Counts `uses` of a label and gives its group, or TG_NONE if it is blank. */
TG_MUST_USE tg_status tg_class_table_add(tg_class_table *table, tg_text label, size_t uses,
                                         size_t *group, tg_error *error);
/* Gives the dataset its class names: each group's commonest spelling, sorted. Notes the merges.
 * `class_of` has room for every group. */
TG_MUST_USE tg_status tg_class_table_finish(const tg_class_table *table, tg_dataset *dataset,
                                            int32_t *class_of, const tg_monitor *monitor,
                                            tg_error *error);
void tg_class_table_free(tg_class_table *table);

/* Sorts class numbers, drops repeats, and returns how many are left. */
size_t tg_sort_classes(int32_t *classes, size_t count);
