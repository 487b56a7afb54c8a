/* Draws a map: a heading, the panel of dots with a tag on each class, and a legend. */
#include <math.h>
#include <stdlib.h>

#include "../escape.h"
#include "../report.h"
#include "layout.h"

enum {
    LEGEND_LEFT = 2 * MARGIN + PANEL_WIDTH,
    LEGEND_ROWS = 41,
    LEGEND_FONT = 13,
    LEGEND_TEXT_WIDTH = 270,
    COUNT_WIDTH = 52
};

#define INK "#1f2430"
#define FAINT_INK "#667085"
#define NO_LABEL_COLOR "#c3c8d1"
#define SMALL_CLASS_COLOR "#7f8794"
#define ONLY_COLOR "#2a6fc9" /* when nothing has a label */

/* With commas between the thousands. */
static void put_count(buffer *out, size_t count) {
    if (count >= 1000) {
        put_count(out, count / 1000);
        put_format(out, ",%03zu", count % 1000);
    } else {
        put_format(out, "%zu", count);
    }
}

static void put_fitted(buffer *out, const char *text, float size, float most) {
    fitted_text fitted = fit_text(text, size, most);
    put_markup(out, fitted.text);
    put_string(out, fitted.cut ? "\u2026" : "");
}

/* ---- Heading ---- */

static void put_title(buffer *out, const text_map *map) {
    json_t *name = file_name_of(tg_dataset_layout(map->data)->name);
    put_fitted(out, name ? json_string_value(name) : "Texts", 22, PANEL_WIDTH - 2 * MARGIN);
    json_decref(name);
}

static void put_subtitle(buffer *out, const text_map *map, const map_layout *layout) {
    size_t total = tg_dataset_size(map->data);
    put_string(out, "t-SNE map of ");
    if (map->count < total) {
        put_string(out, "a random sample of ");
        put_count(out, map->count);
        put_string(out, " from ");
    }
    put_count(out, total);
    put_string(out, total == 1 ? " text" : " texts");
    if (map->model) {
        json_t *description = description_of(map->model);
        put_string(out, " \u00b7 vectors of the ");
        put_markup(out, text_of(string_in(description, "method")));
        put_string(out, " model");
        json_decref(description);
    } else {
        put_string(out, " \u00b7 GTPM vectors, made without labels");
    }
    if (layout->multi_label)
        put_string(out, " \u00b7 each text is coloured by its rarest label");
}

static void put_heading(buffer *out, const text_map *map, const map_layout *layout) {
    put_format(out, "<text x='%d' y='46' font-size='22' font-weight='600'>", MARGIN);
    put_title(out, map);
    put_format(out, "</text>\n<text x='%d' y='72' font-size='14' fill='" FAINT_INK "'>", MARGIN);
    put_subtitle(out, map, layout);
    put_string(out, "</text>\n");
}

/* ---- Panel ---- */

static bool is_unlabeled(const text_map *map, size_t dot) {
    const int32_t *labels;
    return !tg_dataset_labels(map->data, map->shown[dot], &labels);
}

/* The report's page finds a group's dots, tag and entry in the legend by their class. */
static void put_dot(buffer *out, const map_layout *layout, size_t dot, float radius,
                    const char *color) {
    put_format(out, "<circle class='g%d' cx='%.1f' cy='%.1f' r='%.1f' fill='%s'/>\n",
               layout->group_of[dot], layout->dots[dot].x, layout->dots[dot].y, radius, color);
}

/* Dots without a group lie underneath. The others are dealt out in strides, so that in a file
 * sorted by class no class covers the rest. */
static void put_dots(buffer *out, const text_map *map, const map_layout *layout) {
    enum { STRIDE = 97 };
    float radius = fminf(6, fmaxf(1.2F, 24 / powf((float)layout->count, 0.25F)));
    const char *no_label = layout->group_count ? NO_LABEL_COLOR : ONLY_COLOR;
    put_format(out, "<g fill-opacity='%.2f'>\n", layout->group_count ? 0.78 : 0.5);
    for (size_t i = 0; i < layout->count; i++)
        if (layout->group_of[i] == NO_GROUP)
            put_dot(out, layout, i, radius, is_unlabeled(map, i) ? no_label : SMALL_CLASS_COLOR);
    for (size_t first = 0; first < STRIDE; first++)
        for (size_t i = first; i < layout->count; i += STRIDE)
            if (layout->group_of[i] != NO_GROUP)
                put_dot(out, layout, i, radius, layout->groups[layout->group_of[i]].color);
    put_string(out, "</g>\n");
}

/* A viewer shows the whole name when the pointer rests on the element. */
static void begin_named(buffer *out, size_t group, const char *name) {
    put_format(out, "<g class='g%zu'><title>", group);
    put_markup(out, text_of(name));
    put_string(out, "</title>");
}

static void put_tag(buffer *out, const map_layout *layout, size_t index) {
    const dot_group *group = &layout->groups[index];
    tg_point at = group->tag;
    float width = group->tag_width, height = group->tag_height;
    float font = layout->numbered ? NUMBER_FONT : TAG_FONT;
    begin_named(out, index, group->name);
    put_format(out,
               "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' rx='%.1f' fill='#fff' "
               "fill-opacity='0.92' stroke='%s' stroke-width='1.5'/>",
               at.x - width / 2, at.y - height / 2, width, height, height / 2, group->color);
    put_format(out, "<text x='%.1f' y='%.1f' font-size='%.0f'>", at.x, at.y + 0.35 * font, font);
    if (layout->numbered)
        put_format(out, "%zu", index + 1);
    else
        put_fitted(out, group->name, font, TAG_TEXT_WIDTH);
    put_string(out, "</text></g>\n");
}

/* A line ties a tag that has been moved to its cluster. */
static void put_leader(buffer *out, const dot_group *group) {
    float dx = group->anchor.x - group->tag.x, dy = group->anchor.y - group->tag.y;
    float inside = fminf(group->tag_width / 2 / fabsf(dx), group->tag_height / 2 / fabsf(dy));
    if (inside < 1)
        put_format(out, "<path d='M%.1f %.1fL%.1f %.1f'/>\n", group->tag.x + inside * dx,
                   group->tag.y + inside * dy, group->anchor.x, group->anchor.y);
}

static void put_panel(buffer *out, const text_map *map, const map_layout *layout) {
    put_format(out,
               "<rect class='panel' x='%d' y='%d' width='%d' height='%d' rx='10' "
               "fill='#fafbfc' stroke='#e4e7ec'/>\n",
               MARGIN, PANEL_TOP, PANEL_WIDTH, PANEL_HEIGHT);
    put_dots(out, map, layout);
    put_string(out, "<g stroke='" INK "' stroke-opacity='0.55'>\n");
    for (size_t g = 0; g < layout->group_count; g++)
        put_leader(out, &layout->groups[g]);
    put_string(out, "</g>\n<g text-anchor='middle'>\n");
    for (size_t g = 0; g < layout->group_count; g++)
        put_tag(out, layout, g);
    put_string(out, "</g>\n");
}

/* ---- Legend ---- */

typedef struct {
    dot_group entries[MOST_GROUPS + 2];
    size_t count, rows;
    float number_width, column_width, row_height;
} legend;

static void plan_legend(legend *plan, const map_layout *layout) {
    memcpy(plan->entries, layout->groups, layout->group_count * sizeof *plan->entries);
    plan->count = layout->group_count;
    if (layout->in_small_classes)
        plan->entries[plan->count++] = (dot_group){
            "(smaller classes)", .size = layout->in_small_classes, .color = SMALL_CLASS_COLOR};
    if (layout->unlabeled && layout->group_count)
        plan->entries[plan->count++] =
            (dot_group){"(no label)", .size = layout->unlabeled, .color = NO_LABEL_COLOR};
    float widest = 0;
    for (size_t e = 0; e < plan->count; e++)
        widest =
            fmaxf(widest, fit_text(plan->entries[e].name, LEGEND_FONT, LEGEND_TEXT_WIDTH).width);
    size_t columns = (plan->count + LEGEND_ROWS - 1) / LEGEND_ROWS;
    plan->rows = columns ? (plan->count + columns - 1) / columns : 1;
    plan->row_height = fminf(26, (float)PANEL_HEIGHT / (float)plan->rows);
    plan->number_width = layout->numbered ? 28 : 0;
    plan->column_width = plan->number_width + 20 + widest + COUNT_WIDTH + MARGIN;
}

static void put_legend(buffer *out, const legend *plan, const map_layout *layout) {
    put_format(out, "<g class='legend' font-size='%d'>\n", LEGEND_FONT);
    for (size_t e = 0; e < plan->count; e++) {
        const dot_group *entry = &plan->entries[e];
        size_t column = e / plan->rows, row = e % plan->rows;
        float left = LEGEND_LEFT + (float)column * plan->column_width;
        float x = left + plan->number_width;
        float y = PANEL_TOP + ((float)row + 0.5F) * plan->row_height, line = y + 4.5F;
        begin_named(out, e, entry->name);
        if (layout->numbered && e < layout->group_count)
            put_format(out, "<text x='%.1f' y='%.1f' text-anchor='end'>%zu</text>", x - 7, line,
                       e + 1);
        put_format(out, "<rect x='%.1f' y='%.1f' width='12' height='12' rx='6' fill='%s'/>", x,
                   y - 6, entry->color);
        put_format(out, "<text x='%.1f' y='%.1f'>", x + 20, line);
        put_fitted(out, entry->name, LEGEND_FONT, LEGEND_TEXT_WIDTH);
        put_format(out, "</text><text x='%.1f' y='%.1f' text-anchor='end' fill='" FAINT_INK "'>",
                   left + plan->column_width - MARGIN, line);
        put_count(out, entry->size);
        put_string(out, "</text></g>\n");
    }
    put_string(out, "</g>\n");
}

void put_map(buffer *out, const text_map *map) {
    map_layout layout = lay_out_map(map);
    legend plan;
    plan_legend(&plan, &layout);
    size_t columns = (plan.count + plan.rows - 1) / plan.rows;
    int width = LEGEND_LEFT + (int)((float)columns * plan.column_width);
    int height = PANEL_TOP + PANEL_HEIGHT + MARGIN;
    put_format(out,
               "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
               "font-family='Helvetica, Arial, sans-serif' fill='" INK "'>\n"
               "<rect width='%d' height='%d' fill='#fff'/>\n",
               width, height, width, height, width, height);
    put_heading(out, map, &layout);
    put_panel(out, map, &layout);
    put_legend(out, &plan, &layout);
    put_string(out, "</svg>\n");
    map_layout_free(&layout);
}
