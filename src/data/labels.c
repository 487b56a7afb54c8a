#include "data/labels.h"

#include "base/monitor.h"
#include "data/classes.h"
#include "data/json_string.h"
#include "data/row.h"
#include "data/source.h"
#include "data/spelling.h"

static const char *const JOINERS[] = {",", ";", "|"};

tg_status tg_label_cells_add(tg_label_cells *cells, tg_text cell, size_t line, tg_error *error) {
    size_t known = cells->distinct.count, number;
    TG_CHECK(TG_RESERVE(cells->cell_of, cells->capacity, cells->count + 1, error));
    TG_CHECK(TG_RESERVE(cells->cells, cells->cell_capacity, known + 1, error));
    TG_CHECK(tg_distinct_add(&cells->distinct, cell, 0, &number, error));
    if (number == known) {
        cell.data = tg_arena_copy(&cells->arena, cell.data, cell.size);
        if (!cell.data)
            return tg_out_of_memory(error);
        cells->cells[number] = (tg_label_cell){cell, 0, line};
    }
    cells->cells[number].uses++;
    cells->cell_of[cells->count++] = number;
    return TG_OK;
}

void tg_label_cells_free(tg_label_cells *cells) {
    free(cells->cells);
    free(cells->cell_of);
    tg_distinct_free(&cells->distinct);
    tg_arena_free(&cells->arena);
}

typedef struct {
    tg_dataset *dataset;
    const tg_label_cells *cells;
    const tg_options *options;
    const char *joiner;
    tg_class_table table;
    tg_lists lists; /* for each distinct cell: its groups, and later its classes */
    size_t capacity;
    tg_buffer unescaped; /* room for one item of a cell */
} labeler;

static bool starts_with_quote(tg_text text) {
    return tg_starts_with(text, "'") || tg_starts_with(text, "\"");
}

static tg_text without_ends(tg_text text) {
    return (tg_text){text.data + 1, text.size - 2};
}

/* Whether a cell is a list as programs print them: ['a', 'b'], ('a', 'b'), {a,b}. Neither "(none)"
 * nor "[bug],[ui]" is one. */
static bool is_bracketed(tg_text cell) {
    if (cell.size < 2)
        return false;
    char open = *cell.data, close = cell.data[cell.size - 1];
    tg_text items = without_ends(cell);
    if (open == '(' && close == ')')
        return !items.size || starts_with_quote(items);
    bool paired = (open == '[' && close == ']') || (open == '{' && close == '}');
    return paired && (starts_with_quote(items) || !tg_has_byte(items, close));
}

/* NumPy puts only spaces between numbers: [ 2 14]. */
static bool is_spaced_numbers(tg_text items) {
    for (size_t i = 0; i < items.size; i++)
        if (!tg_is_blank(items.data[i]) && (items.data[i] < '0' || items.data[i] > '9'))
            return false;
    return true;
}

/* The mark that the most cells hold, and how many do. */
static const char *commonest_joiner(const tg_label_cells *cells, size_t *holders) {
    const char *best = JOINERS[0];
    *holders = 0;
    for (size_t j = 0; j < TG_COUNT(JOINERS); j++) {
        size_t count = 0;
        for (size_t i = 0; i < cells->distinct.count; i++) {
            tg_text cell = cells->cells[i].text;
            count += !tg_is_list(cell) && tg_has_byte(cell, *JOINERS[j]);
        }
        if (count > *holders) {
            *holders = count;
            best = JOINERS[j];
        }
    }
    return best;
}

/* Takes the next item of a bracketed list. Quotes round it protect its commas, and double ones may
 * hold JSON's escapes, for which `space` has rest->size bytes. */
static bool take_printed_item(tg_text *rest, tg_text joiner, char *space, tg_text *item) {
    *rest = tg_trim(*rest);
    if (tg_take_json_string(rest, space, item))
        return true;
    const char *close =
        starts_with_quote(*rest) ? memchr(rest->data + 1, *rest->data, rest->size - 1) : NULL;
    if (!close)
        return tg_take_piece(rest, joiner, item);
    *item = tg_between(rest->data + 1, close);
    *rest = tg_between(close + 1, tg_end(*rest));
    return true;
}

static bool is_missing(const char *missing_labels, tg_text cell) {
    for (tg_text rest = tg_span(missing_labels), item; tg_take_piece(&rest, tg_span(","), &item);)
        if (tg_same_text(cell, tg_trim(item)))
            return true;
    return false;
}

static tg_status add_label(labeler *l, size_t index, tg_text label, tg_error *error) {
    const tg_label_cell *cell = &l->cells->cells[index];
    const char *name = l->dataset->layout.name;
    if (is_missing(l->options->missing_labels, tg_trim(label)))
        return TG_OK;
    if (label.size > TG_LABEL_BYTES)
        return tg_fail_at(error, name, cell->first_line,
                          "the label is longer than %d bytes; if that column is not the labels, "
                          "name the right one with --label",
                          TG_LABEL_BYTES);
    size_t group, *end = &l->lists.start[index + 1];
    TG_CHECK(tg_class_table_add(&l->table, label, cell->uses, &group, error));
    if (group == TG_NONE)
        return TG_OK;
    if (group >= TG_CLASS_LIMIT)
        return tg_fail_at(error, name, cell->first_line,
                          "there are more than %d classes; if that column is not the labels, name "
                          "the right one with --label",
                          TG_CLASS_LIMIT);
    TG_CHECK(TG_RESERVE(l->lists.ids, l->capacity, *end + 1, error));
    l->lists.ids[(*end)++] = (int32_t)group;
    return TG_OK;
}

static tg_status split_cell(labeler *l, size_t index, tg_error *error) {
    tg_text rest = l->cells->cells[index].text, label;
    l->lists.start[index + 1] = l->lists.start[index];
    if (is_missing(l->options->missing_labels, rest)) /* before a joiner such as / can cut it */
        return TG_OK;
    if (!tg_is_list(rest) && !l->options->multi_label)
        return add_label(l, index, rest, error);
    if (is_bracketed(rest)) {
        rest = without_ends(rest);
        tg_text between = tg_span(is_spaced_numbers(rest) ? " " : ",");
        TG_CHECK(TG_RESERVE(l->unescaped.data, l->unescaped.capacity, rest.size + 1, error));
        while (take_printed_item(&rest, between, l->unescaped.data, &label))
            TG_CHECK(add_label(l, index, label, error));
        return TG_OK;
    }
    tg_text joiner = tg_span(tg_is_list(rest) ? "\n" : l->joiner);
    while (tg_take_piece(&rest, joiner, &label))
        TG_CHECK(add_label(l, index, label, error));
    return TG_OK;
}

/* Rewrites each cell's groups as ascending classes without repeats. */
static tg_status renumber(labeler *l, const int32_t *class_of, tg_error *error) {
    tg_lists *lists = &l->lists;
    for (size_t i = 0, from = 0; i < lists->count; i++) {
        int32_t *classes = lists->ids + lists->start[i];
        size_t size = 0;
        while (from < lists->start[i + 1])
            classes[size++] = class_of[lists->ids[from++]];
        size = tg_sort_classes(classes, size);
        if (size > 1 && !l->options->multi_label)
            return tg_fail_at(error, l->dataset->layout.name, l->cells->cells[i].first_line,
                              "the text has %zu labels; pass --multi-label to allow that", size);
        lists->start[i + 1] = lists->start[i] + size;
    }
    return TG_OK;
}

static tg_status label_texts(const labeler *l, tg_error *error) {
    tg_dataset *dataset = l->dataset;
    tg_lists *labels = &dataset->labels;
    const size_t *cell_of = l->cells->cell_of;
    labels->count = dataset->count;
    TG_CHECK(TG_NEW(labels->start, dataset->count + 1, error));
    for (size_t i = 0; i < dataset->count; i++)
        labels->start[i + 1] = labels->start[i] + tg_list_size(&l->lists, cell_of[i]);
    TG_CHECK(TG_NEW(labels->ids, labels->start[dataset->count], error));
    TG_CHECK(TG_ARENA_NEW(&dataset->arena, dataset->class_sizes, dataset->classes, error));
    for (size_t i = 0; i < dataset->count; i++) {
        size_t size = tg_list_size(labels, i);
        dataset->labeled_count += size > 0;
        for (size_t j = 0; j < size; j++) {
            int32_t label = tg_list(&l->lists, cell_of[i])[j];
            labels->ids[labels->start[i] + j] = label;
            dataset->class_sizes[label]++;
        }
    }
    return TG_OK;
}

static void note_unlabeled(const labeler *l, const tg_monitor *monitor) {
    const tg_dataset *dataset = l->dataset;
    size_t unlabeled = dataset->count - dataset->labeled_count, first = 0;
    if (!unlabeled || !dataset->labeled_count)
        return;
    while (tg_list_size(&l->lists, first))
        first++;
    tg_note(monitor, "%s: %zu row%s (%sline %zu) with no label, kept as unlabelled",
            dataset->layout.name, unlabeled, unlabeled == 1 ? "" : "s",
            unlabeled == 1 ? "" : "from ", l->cells->cells[first].first_line);
}

/* A cell that is a printed list, or whose first piece is also a label by itself. */
static bool looks_joined(const labeler *l, tg_text cell) {
    tg_text rest = cell, first;
    if (is_bracketed(cell))
        return starts_with_quote(without_ends(cell)) || tg_has_byte(cell, ',') ||
               (tg_has_byte(cell, ' ') && is_spaced_numbers(without_ends(cell)));
    return !tg_is_list(cell) && tg_take_piece(&rest, tg_span(l->joiner), &first) && rest.size &&
           (tg_distinct_find(&l->table.names, tg_trim(first), 0) != TG_NONE ||
            tg_distinct_find(&l->table.names, tg_trim(rest), 0) != TG_NONE);
}

static void note_joined_labels(const labeler *l, const tg_monitor *monitor) {
    for (size_t i = 0; i < l->lists.count; i++) {
        if (!tg_list_size(&l->lists, i) || !looks_joined(l, l->cells->cells[i].text))
            continue;
        tg_note(monitor,
                "%s: labels such as '%.*s' (line %zu) look like lists, but each counts as one "
                "class; if texts have several labels, pass --multi-label",
                l->dataset->layout.name,
                TG_EXCERPT(tg_span(l->dataset->class_names[*tg_list(&l->lists, i)])),
                l->cells->cells[i].first_line);
        return;
    }
}

/* Classes that may be slips. They are kept: NA is also North America. */
static void note_doubtful_classes(const labeler *l, const tg_monitor *monitor) {
    const tg_dataset *dataset = l->dataset;
    const char *file = dataset->layout.name;
    for (size_t i = 0; i < dataset->classes; i++) {
        tg_text name = tg_span(dataset->class_names[i]), stem = {name.data, name.size - 1};
        if (tg_is_listed(name, "NA N/A NaN null None - --- ?", " "))
            tg_note(monitor,
                    "%s: '%s' counts as a class; if it means no label, pass --set "
                    "'missing_labels=%s'",
                    file, name.data, name.data);
        if (*tg_end(stem) == '.' && tg_distinct_find(&l->table.names, stem, 0) != TG_NONE)
            tg_note(monitor,
                    "%s: '%.*s' and '%.*s' differ only by a full stop, but are two classes", file,
                    TG_EXCERPT(name), TG_EXCERPT(stem));
    }
    if (!dataset->multi_label && dataset->classes >= 10 &&
        10 * dataset->classes > 9 * dataset->labeled_count)
        tg_note(monitor, "%s: nearly every row has a label of its own; check the label column",
                file);
}

tg_status tg_assign_labels(tg_dataset *dataset, const tg_label_cells *cells,
                           const tg_options *options, const tg_monitor *monitor, tg_error *error) {
    tg_status status;
    size_t joined;
    int32_t *class_of = NULL;
    labeler l = {dataset,
                 cells,
                 options,
                 commonest_joiner(cells, &joined),
                 .table.keep_case = options->keep_case,
                 .lists.count = cells->distinct.count};
    if (*options->label_separator)
        l.joiner = options->label_separator;
    else if (joined && options->multi_label)
        dataset->label_separator = l.joiner;
    if (dataset->label_separator)
        tg_note(monitor, "%s: labels are split at '%s'", dataset->layout.name, l.joiner);
    dataset->multi_label = options->multi_label;
    TG_TRY(TG_NEW(l.lists.start, l.lists.count + 1, error));
    TG_TRY(TG_RESERVE(l.lists.ids, l.capacity, 1, error));
    for (size_t i = 0; i < l.lists.count; i++)
        TG_TRY(split_cell(&l, i, error));
    TG_TRY(TG_NEW(class_of, l.table.keys.count, error));
    TG_TRY(tg_class_table_finish(&l.table, dataset, class_of, monitor, error));
    TG_TRY(renumber(&l, class_of, error));
    TG_TRY(label_texts(&l, error));
    note_unlabeled(&l, monitor);
    note_doubtful_classes(&l, monitor);
    if (!options->multi_label)
        note_joined_labels(&l, monitor);
done:
    free(class_of);
    free(l.unescaped.data);
    tg_lists_free(&l.lists);
    tg_class_table_free(&l.table);
    return status;
}
