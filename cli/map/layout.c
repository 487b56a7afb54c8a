#include "layout.h"

#include <math.h>
#include <stdlib.h>

#include "../command.h"

enum { PADDING = 28, CELL = 20, SPIRAL_STEPS = 400, MOST_STRETCH = 3 };
enum { GRID_COLUMNS = PANEL_WIDTH / CELL + 3, GRID_ROWS = PANEL_HEIGHT / CELL + 3 };

/* The first few differ most, in lightness too, so that they survive colour blindness. */
static const char *const palette[] = {"#2a6fc9", "#f28522", "#12a087", "#d6334c", "#8d5bd0",
                                      "#e3bd1b", "#55bfe8", "#8a5430", "#ee7cc0", "#7fbf35",
                                      "#1c3670", "#a3167f", "#1f6b35", "#f4a58a", "#a5a3f0",
                                      "#8c8a1e", "#5fd6b0", "#7d1624", "#14788c", "#c9a46a"};

static float character_width(unsigned char lead) {
    if (lead >= 0xe3) /* Chinese, Japanese, Korean and emoji */
        return 1.05F;
    if (lead < ' ' || lead == 0x7f) /* spelt out */
        return 2.2F;
    if (strchr("iljtfr.,:;'|!-() ", lead))
        return 0.33F;
    return strchr("mwMW@%", lead) ? 0.9F : lead >= 'A' && lead <= 'Z' ? 0.7F : 0.59F;
}

fitted_text fit_text(const char *text, float size, float most) {
    fitted_text shortened = {{text, 0}, size, true};
    float width = 0;
    size_t at = 0;
    for (; text[at]; at++) {
        unsigned char byte = (unsigned char)text[at];
        if ((byte & 0xc0) == 0x80)
            continue;
        if (width + size <= most)
            shortened = (fitted_text){{text, at}, width + size, true};
        width += size * character_width(byte);
        if (width > most)
            return shortened;
    }
    return (fitted_text){{text, at}, width, false};
}

/* The axes have no units, so the shorter is stretched to fill the panel, within reason. */
static void place_dots(map_layout *layout, const tg_point *points) {
    tg_point low = points[0], high = points[0];
    for (size_t i = 0; i < layout->count; i++) {
        low = (tg_point){fminf(low.x, points[i].x), fminf(low.y, points[i].y)};
        high = (tg_point){fmaxf(high.x, points[i].x), fmaxf(high.y, points[i].y)};
    }
    tg_point middle = {(low.x + high.x) / 2, (low.y + high.y) / 2};
    tg_point pixel = {(high.x - low.x) / (PANEL_WIDTH - 2 * PADDING),
                      (high.y - low.y) / (PANEL_HEIGHT - 2 * PADDING)};
    float least = fmaxf(fmaxf(pixel.x, pixel.y) / MOST_STRETCH, 1e-9F);
    pixel = (tg_point){fmaxf(pixel.x, least), fmaxf(pixel.y, least)};
    for (size_t i = 0; i < layout->count; i++) {
        layout->dots[i].x = MARGIN + PANEL_WIDTH / 2.0F + (points[i].x - middle.x) / pixel.x;
        layout->dots[i].y = PANEL_TOP + PANEL_HEIGHT / 2.0F - (points[i].y - middle.y) / pixel.y;
    }
}

/* ---- Groups ---- */

/* A text's rarest label says the most about it. -1 if it has none. */
static int32_t rarest_label(map_layout *layout, const tg_dataset *data, size_t index) {
    const int32_t *labels;
    size_t count = tg_dataset_labels(data, index, &labels);
    layout->multi_label |= count > 1;
    int32_t rarest = count ? labels[0] : -1;
    for (size_t i = 1; i < count; i++)
        if (tg_dataset_class_size(data, (size_t)labels[i]) <
            tg_dataset_class_size(data, (size_t)rarest))
            rarest = labels[i];
    return rarest;
}

static int by_class(const void *left, const void *right) {
    const dot_group *a = left, *b = right;
    return (a->class_index > b->class_index) - (a->class_index < b->class_index);
}

static int largest_first(const void *left, const void *right) {
    const dot_group *a = left, *b = right;
    return a->size != b->size ? (a->size < b->size) - (a->size > b->size) : by_class(a, b);
}

/* Leaves the groups largest first, and each dot's class in `group_of`. */
static void find_groups(map_layout *layout, const text_map *map) {
    size_t classes = tg_dataset_class_count(map->data);
    dot_group *groups = layout->groups = allocate(classes, sizeof *groups);
    for (size_t c = 0; c < classes; c++)
        groups[c] = (dot_group){tg_dataset_class_name(map->data, c), c};
    for (size_t i = 0; i < layout->count; i++) {
        int32_t label = layout->group_of[i] = rarest_label(layout, map->data, map->shown[i]);
        ++*(label < 0 ? &layout->unlabeled : &groups[label].size);
    }
    qsort(groups, classes, sizeof *groups, largest_first);
    for (size_t g = 0; g < classes && groups[g].size; g++) {
        if (g < MOST_GROUPS)
            layout->group_count++;
        else
            layout->in_small_classes += groups[g].size;
    }
    layout->numbered = layout->group_count > MOST_NAMED;
}

/* Puts the groups in the order of their classes, and turns each dot's class into its group. */
static void number_groups(map_layout *layout) {
    dot_group *groups = layout->groups;
    qsort(groups, layout->group_count, sizeof *groups, by_class);
    for (size_t i = 0; i < layout->count; i++) {
        dot_group key = {.class_index = (size_t)layout->group_of[i]};
        dot_group *found = bsearch(&key, groups, layout->group_count, sizeof key, by_class);
        layout->group_of[i] = found ? (int32_t)(found - groups) : NO_GROUP;
    }
}

/* The middle of the three by three cells that hold most of the group's dots. */
static void find_anchor(const map_layout *layout, dot_group *group) {
    struct {
        size_t count;
        tg_point sum;
    } around[GRID_ROWS][GRID_COLUMNS] = {{{0}}}, *best = &around[0][0];
    for (size_t i = 0; i < layout->count; i++) {
        if ((size_t)layout->group_of[i] != group->class_index)
            continue;
        tg_point dot = layout->dots[i];
        size_t row = (size_t)(dot.y - PANEL_TOP) / CELL, column = (size_t)(dot.x - MARGIN) / CELL;
        for (size_t r = row; r < row + 3; r++) {
            for (size_t c = column; c < column + 3; c++) {
                around[r][c].sum.x += dot.x;
                around[r][c].sum.y += dot.y;
                if (++around[r][c].count > best->count)
                    best = &around[r][c];
            }
        }
    }
    group->anchor = (tg_point){best->sum.x / (float)best->count, best->sum.y / (float)best->count};
}

/* Once the palette has run out, takes the colour whose nearest user is farthest away. */
static const char *choose_color(const dot_group *groups, size_t index) {
    const char *best = NULL;
    float best_distance = -1;
    for (size_t p = 0; p < COUNT(palette); p++) {
        float nearest = INFINITY;
        for (const dot_group *user = groups; user < groups + index; user++)
            if (user->color == palette[p])
                nearest = fminf(nearest, hypotf(user->anchor.x - groups[index].anchor.x,
                                                user->anchor.y - groups[index].anchor.y));
        if (nearest > best_distance) {
            best = palette[p];
            best_distance = nearest;
        }
    }
    return best;
}

/* ---- Tags ---- */

static bool tag_fits(const dot_group *groups, size_t index) {
    const dot_group *tag = &groups[index];
    if (fabsf(tag->tag.x - MARGIN - PANEL_WIDTH / 2.0F) * 2 + tag->tag_width > PANEL_WIDTH ||
        fabsf(tag->tag.y - PANEL_TOP - PANEL_HEIGHT / 2.0F) * 2 + tag->tag_height > PANEL_HEIGHT)
        return false;
    for (const dot_group *other = groups; other < tag; other++)
        if (fabsf(other->tag.x - tag->tag.x) * 2 < other->tag_width + tag->tag_width + 4 &&
            fabsf(other->tag.y - tag->tag.y) * 2 < other->tag_height + tag->tag_height + 4)
            return false;
    return true;
}

/* Spirals out, by the golden angle, until the tag covers no earlier one. It starts above a cluster
 * that is small enough to vanish under it. */
static void place_tag(const map_layout *layout, size_t index) {
    dot_group *group = &layout->groups[index];
    float digits = layout->group_count < 100 ? 2 : 3;
    group->tag_height = layout->numbered ? 17 : 22;
    group->tag_width = layout->numbered
                           ? 9 + 6.5F * digits
                           : 18 + fit_text(group->name, TAG_FONT, TAG_TEXT_WIDTH).width;
    float lift = group->size <= layout->count / 12 ? group->tag_height / 2 + 14 : 0;
    for (int step = 0; step < SPIRAL_STEPS; step++) {
        float radius = 6 * sqrtf((float)step), angle = 2.39996F * (float)step;
        group->tag = (tg_point){group->anchor.x + radius * cosf(angle),
                                group->anchor.y - lift + radius * sinf(angle)};
        if (tag_fits(layout->groups, index))
            return;
    }
    group->tag = group->anchor;
}

map_layout lay_out_map(const text_map *map) {
    map_layout layout = {map->count, allocate(map->count, sizeof(tg_point)),
                         allocate(map->count, sizeof(int32_t))};
    place_dots(&layout, map->points);
    find_groups(&layout, map);
    for (size_t g = 0; g < layout.group_count; g++) {
        find_anchor(&layout, &layout.groups[g]);
        layout.groups[g].color = choose_color(layout.groups, g);
        place_tag(&layout, g);
    }
    number_groups(&layout);
    return layout;
}

void map_layout_free(map_layout *layout) {
    free(layout->dots);
    free(layout->group_of);
    free(layout->groups);
}
