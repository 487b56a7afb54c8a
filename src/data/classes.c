#include "data/classes.h"

#include "base/monitor.h"
#include "base/span.h"
#include "data/spelling.h"

enum { MERGES_SHOWN = 5 };

static tg_status add_spelling(tg_class_table *table, tg_text name, const char *key, size_t uses,
                              size_t *group, tg_error *error) {
    size_t known = table->names.count, number;
    TG_CHECK(TG_RESERVE(table->spellings, table->capacity, known + 1, error));
    TG_CHECK(tg_distinct_add(&table->keys, tg_span(key), 0, group, error));
    TG_CHECK(tg_distinct_add(&table->names, name, 0, &number, error));
    tg_spelling *spelling = &table->spellings[number];
    if (number == known)
        *spelling = (tg_spelling){tg_arena_copy(&table->arena, name.data, name.size), 0, *group};
    spelling->uses += uses;
    return spelling->name ? TG_OK : tg_out_of_memory(error);
}

tg_status tg_class_table_add(tg_class_table *table, tg_text label, size_t uses, size_t *group,
                             tg_error *error) {
    tg_status status;
    char *name = NULL, *key = NULL;
    *group = TG_NONE;
    TG_TRY(tg_label_name(label, &name, error));
    TG_TRY(tg_label_key(tg_span(name), table->keep_case, &key, error));
    if (*key)
        TG_TRY(add_spelling(table, tg_span(name), key, uses, group, error));
done:
    free(name);
    free(key);
    return status;
}

/* Ties go to the shorter spelling, then to lower case, never to the order of the rows. */
static bool is_better_name(const tg_spelling *a, const tg_spelling *b) {
    if (a->uses != b->uses)
        return a->uses > b->uses;
    if (strlen(a->name) != strlen(b->name))
        return strlen(a->name) < strlen(b->name);
    return strcmp(a->name, b->name) > 0;
}

static int compare_names(const void *a, const void *b) {
    return strverscmp(((const tg_spelling *)a)->name, ((const tg_spelling *)b)->name);
}

static void note_merges(const tg_class_table *table, const tg_dataset *dataset,
                        const int32_t *class_of, const tg_monitor *monitor) {
    size_t merges = 0;
    for (size_t i = 0; i < table->names.count; i++) {
        const tg_spelling *spelling = &table->spellings[i];
        const char *name = dataset->class_names[class_of[spelling->group]];
        if (strcmp(spelling->name, name) != 0 && merges++ < MERGES_SHOWN)
            tg_note(monitor, "%s: merged the label '%.*s' (%zu row%s) into '%.*s'",
                    dataset->layout.name, TG_EXCERPT(tg_span(spelling->name)), spelling->uses,
                    spelling->uses == 1 ? "" : "s", TG_EXCERPT(tg_span(name)));
    }
    if (merges > MERGES_SHOWN)
        tg_note(monitor, "%s: merged %zu more spellings of labels", dataset->layout.name,
                merges - MERGES_SHOWN);
    if (merges && !table->keep_case)
        tg_note(monitor, "%s: --set keep_case=true keeps labels apart that differ in letter case",
                dataset->layout.name);
}

tg_status tg_class_table_finish(const tg_class_table *table, tg_dataset *dataset, int32_t *class_of,
                                const tg_monitor *monitor, tg_error *error) {
    tg_status status;
    tg_spelling *best;
    size_t classes = dataset->classes = table->keys.count;
    TG_TRY(TG_NEW(best, classes, error));
    TG_TRY(TG_ARENA_NEW(&dataset->arena, dataset->class_names, classes, error));
    for (size_t i = 0; i < table->names.count; i++) {
        const tg_spelling *spelling = &table->spellings[i];
        if (!best[spelling->group].name || is_better_name(spelling, &best[spelling->group]))
            best[spelling->group] = *spelling;
    }
    qsort(best, classes, sizeof *best, compare_names);
    for (size_t i = 0; i < classes; i++) {
        class_of[best[i].group] = (int32_t)i;
        dataset->class_names[i] =
            tg_arena_copy(&dataset->arena, best[i].name, strlen(best[i].name));
        TG_TRY(dataset->class_names[i] ? TG_OK : tg_out_of_memory(error));
    }
    note_merges(table, dataset, class_of, monitor);
done:
    free(best);
    return status;
}

void tg_class_table_free(tg_class_table *table) {
    free(table->spellings);
    tg_distinct_free(&table->names);
    tg_distinct_free(&table->keys);
    tg_arena_free(&table->arena);
}

static int compare_classes(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

size_t tg_sort_classes(int32_t *classes, size_t count) {
    if (count < 2)
        return count;
    qsort(classes, count, sizeof *classes, compare_classes);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (classes[i] != classes[kept - 1])
            classes[kept++] = classes[i];
    return kept;
}
