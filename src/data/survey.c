#include "data/survey.h"

#include <stdio.h>

enum { SURVEY_ROWS = 100, TITLE_ROWS = 30 };

typedef struct {
    tg_cursor start;
    size_t width, filled;
    size_t names;          /* cells that are a known column name */
    uint64_t name_columns; /* a bit for each of them */
    bool asked_for;
    bool names_text; /* a cell ends in a usual name for text: "review_text" */
    bool plain;      /* every cell looks like a name */
    bool spaced, numbered;
} row_shape;

/* Whether the cell is the name of a column that the settings or the model want. */
static bool is_asked_for(const tg_input *input, tg_text cell) {
    const tg_options *options = input->options;
    const char *lists[] = {options->text, options->label, options->id, input->preferred.text,
                           input->preferred.label};
    for (size_t i = 0; i < TG_COUNT(lists); i++)
        if (tg_is_listed(cell, lists[i], "\n"))
            return !tg_is_number(cell);
    return false;
}

static void count_names(const tg_input *input, row_shape *shape) {
    shape->plain = true;
    for (size_t i = 0; i < input->row.count; i++) {
        tg_text cell = input->row.cells[i];
        if (!cell.size)
            continue;
        bool asked_for = is_asked_for(input, cell);
        bool known = asked_for || tg_usual_role(cell) != TG_ROLE_UNKNOWN;
        shape->filled++;
        shape->names += known;
        shape->name_columns |= (uint64_t)known << i % 64;
        shape->asked_for |= asked_for;
        shape->names_text |= tg_suggested_role(cell) == TG_ROLE_TEXT;
        shape->plain &= asked_for || tg_looks_like_name(cell);
    }
}

/* `index` counts the rows above that are not blank. */
static row_shape measure_row(const tg_input *input, tg_cursor start, tg_cursor end, size_t index) {
    row_shape shape = {.start = start, .width = input->row.count};
    if (index < TITLE_ROWS)
        count_names(input, &shape);
    tg_text raw =
        tg_between(tg_source_at(&input->source, start), tg_source_at(&input->source, end));
    size_t skipped = input->row.cells[0].size; /* quotes may protect separators in the first cell */
    const char *mark = memchr(raw.data + skipped, input->table.separator, raw.size - skipped);
    shape.spaced = mark && *mark != '\t' && mark + 1 < tg_end(raw) && mark[1] == ' ';
    char number[24];
    snprintf(number, sizeof number, "%zu", index);
    shape.numbered = tg_same_text(input->row.cells[0], tg_span(number));
    return shape;
}

static tg_status measure_rows(tg_input *input, row_shape *shapes, size_t *count, tg_error *error) {
    tg_cursor at = input->cursor;
    uint64_t stop = at.offset + TG_SAMPLE_BYTES;
    while (*count < SURVEY_ROWS && at.offset < stop) {
        tg_cursor start = at;
        TG_CHECK(tg_table_row(&input->table, &input->source, &at, false, &input->row, error));
        if (!input->row.line)
            break;
        if (!tg_row_extent(&input->row))
            continue;
        shapes[*count] = measure_row(input, start, at, *count);
        input->table.width = input->row.count;
        ++*count;
    }
    return TG_OK;
}

static size_t rows_of_width(const row_shape *shapes, size_t count, size_t width) {
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += shapes[i].width == width;
    return rows;
}

/* The commonest width. Where no width is that of most rows, texts hold unquoted separators, and
 * the narrowest rows show the table. */
static size_t usual_width(const row_shape *shapes, size_t count) {
    size_t commonest = 1, most = 0, narrowest = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t width = shapes[i].width, rows = rows_of_width(shapes, count, width);
        if (width < 2)
            continue;
        narrowest = TG_MIN(narrowest, width);
        if (rows > most) {
            most = rows;
            commonest = width;
        }
    }
    return most && 3 * most <= 2 * count ? narrowest : commonest;
}

/* Whether other rows have known names in all the columns where this one has: "7,Question,Tweet". */
static bool names_are_values(const row_shape *shapes, size_t count, size_t index) {
    uint64_t own = shapes[index].name_columns;
    for (size_t i = 0; i < count; i++)
        if (i != index)
            own &= ~shapes[i].name_columns;
    return !own;
}

/* One name could be a class called "question", so it needs more in its favour than two do. */
static bool could_be_header(const row_shape *shapes, size_t count, size_t index) {
    const row_shape *shape = &shapes[index];
    if (shape->names > 1)
        return shape->plain || shape->asked_for || !names_are_values(shapes, count, index);
    for (size_t i = 0; i < index; i++)
        if (shapes[i].filled >= shape->filled)
            return false;
    return shape->plain || shape->asked_for;
}

/* Titles fill fewer cells than the header below them, or are divided as sentences are. */
static bool follows_titles(const row_shape *shapes, size_t index) {
    const row_shape *shape = &shapes[index];
    for (size_t i = 0; i < index; i++)
        if (shapes[i].filled >= shape->filled && !shapes[i].spaced)
            return false;
    return shape->plain && !shape->spaced;
}

/* For a table that has no known name. */
static size_t first_below_titles(const row_shape *shapes, size_t count, size_t width) {
    for (size_t i = 0; i < count; i++)
        if (shapes[i].width == width && 2 * shapes[i].filled > width && follows_titles(shapes, i))
            return i;
    for (size_t i = 0; i < count; i++)
        if (shapes[i].filled >= 2)
            return i;
    return 0;
}

static size_t find_top(const row_shape *shapes, size_t count, size_t *names) {
    size_t top = 0, candidates = TG_MIN(count, TITLE_ROWS);
    for (size_t i = 0; i < candidates; i++)
        if (shapes[i].names > *names && could_be_header(shapes, candidates, i)) {
            top = i;
            *names = shapes[i].names;
        }
    return *names ? top : first_below_titles(shapes, candidates, usual_width(shapes, count));
}

static bool has_row_names(const row_shape *shapes, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (!shapes[i].numbered || shapes[i].width != shapes[0].width + 1)
            return false;
    return count > 2;
}

static void sum_up(const row_shape *shapes, size_t count, tg_survey *survey) {
    size_t top = find_top(shapes, count, &survey->names);
    survey->top = shapes[top].start;
    survey->rows_above = top;
    survey->top_spaced = shapes[top].spaced;
    survey->names_text = shapes[top].plain && shapes[top].names_text;
    survey->asked_for = shapes[top].asked_for;
    survey->row_names = has_row_names(shapes, count);
    size_t first = survey->names ? top : 0;
    survey->rows = count - first;
    survey->width = survey->names ? shapes[top].width : usual_width(shapes, count);
    survey->regular = rows_of_width(shapes + first, count - first, survey->width);
    for (size_t i = first; i < count; i++) {
        survey->divided += shapes[i].width >= 2;
        survey->spaced += shapes[i].spaced;
    }
}

tg_status tg_survey_table(tg_input *input, char separator, bool expected, tg_survey *survey,
                          tg_error *error) {
    row_shape shapes[SURVEY_ROWS];
    size_t count = 0;
    tg_table_init(&input->table, separator, input->options);
    input->table.tolerant = true;
    if (!expected)
        input->table.span_limit = TG_SAMPLE_BYTES;
    tg_status status = measure_rows(input, shapes, &count, error);
    tg_table_free(&input->table);
    *survey = (tg_survey){.separator = separator, .width = 1, .top = input->cursor};
    if (count)
        sum_up(shapes, count, survey);
    return status;
}

/* A single name over a single column is a header under every separator, so it counts for less. */
static size_t header_strength(const tg_survey *survey) {
    return survey->names ? 2 * survey->names - (survey->width == 1) : 0;
}

static double regularity(const tg_survey *survey) {
    if (survey->width < 2)
        return 0;
    /* Rows that are all divided count most, and a sentence's own punctuation counts against. */
    double merit = 2.0 * (double)survey->divided + (double)survey->regular;
    return (merit - 0.5 * (double)survey->spaced) / (double)survey->rows;
}

bool tg_survey_beats(const tg_survey *a, const tg_survey *b) {
    if (header_strength(a) != header_strength(b))
        return header_strength(a) > header_strength(b);
    return regularity(a) > regularity(b);
}
