#include "api/details.h"

#include "api/description.h"
#include "base/span.h"

/* The cells share the examples equally, but each has at least one. */
enum { EXAMPLES_IN_ALL = 6000, MOST_EXAMPLES_OF_CELL = 30, EXCERPT_BYTES = 600 };

static json_t *describe_example(tg_case example, const tg_dataset *data,
                                const tg_mapped_labels *truth) {
    tg_text text = data->texts[example.text], excerpt = tg_prefix(text, EXCERPT_BYTES);
    json_t *labels = json_array();
    for (size_t i = 0; i < tg_list_size(&truth->labels, example.text); i++)
        tg_json_append(&labels,
                       json_string(truth->class_names[tg_list(&truth->labels, example.text)[i]]));
    /* clang-format off */
    return json_pack("{s:I, s:s%, s:b, s:o, s:f}",
        "line", (json_int_t)tg_dataset_line(data, example.text),
        "text", excerpt.data, excerpt.size,
        "cut", excerpt.size < text.size,
        "labels", labels,
        "confidence", (double)example.probability);
    /* clang-format on */
}

/* How many cases from `first` on are in its cell. */
static size_t cell_size(const tg_breakdown *breakdown, size_t first) {
    const tg_case *cases = breakdown->cases;
    size_t end = first;
    while (end < breakdown->case_count && cases[end].truth == cases[first].truth &&
           cases[end].predicted == cases[first].predicted)
        end++;
    return end - first;
}

static json_t *describe_cells(const tg_breakdown *breakdown, const tg_dataset *data,
                              const tg_mapped_labels *truth) {
    size_t cell_count = 0;
    for (size_t first = 0; first < breakdown->case_count; first += cell_size(breakdown, first))
        cell_count++;
    json_t *cells = json_array();
    for (size_t first = 0, size; first < breakdown->case_count; first += size) {
        const tg_case *cell = breakdown->cases + first;
        size = cell_size(breakdown, first);
        size_t most = TG_MIN(TG_CEIL_DIV(EXAMPLES_IN_ALL, cell_count), MOST_EXAMPLES_OF_CELL);
        json_t *examples = json_array();
        for (size_t i = 0; i < TG_MIN(size, most); i++)
            tg_json_append(&examples, describe_example(cell[i], data, truth));
        /* clang-format off */
        tg_json_append(&cells, json_pack("{s:s, s:s, s:I, s:o}",
            "label", truth->class_names[cell->truth],
            "predicted", truth->class_names[cell->predicted],
            "count", (json_int_t)size,
            "examples", examples));
        /* clang-format on */
    }
    return cells;
}

static json_t *describe_curve(const tg_stretch *points, size_t count) {
    json_t *curve = json_array();
    for (const tg_stretch *point = points; point < points + count; point++)
        if (point->count)
            tg_json_append(&curve, json_pack("{s:f, s:I, s:f}", "confidence", point->confidence,
                                             "texts", (json_int_t)point->count, "precision",
                                             tg_ratio(point->right, point->count)));
    return curve;
}

json_t *tg_describe_details(const tg_breakdown *breakdown, const tg_dataset *data,
                            const tg_mapped_labels *truth) {
    tg_stretch bins[TG_CALIBRATION_BINS], points[TG_COVERAGE_POINTS];
    tg_calibration_curve(breakdown, bins);
    size_t point_count = tg_coverage_curve(breakdown, points);
    /* clang-format off */
    return json_pack("{s:o, s:o, s:o}",
        "cells", describe_cells(breakdown, data, truth),
        "calibration", describe_curve(bins, TG_CALIBRATION_BINS),
        "coverage", describe_curve(points, point_count));
    /* clang-format on */
}
