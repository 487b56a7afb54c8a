/* Where everything on a map goes, in pixels, and in what colour. */
#pragma once

#include "map.h"

enum {
    MARGIN = 32,
    PANEL_TOP = 92,
    PANEL_WIDTH = 900,
    PANEL_HEIGHT = 820,
    MOST_GROUPS = 160, /* smaller classes share one grey entry of the legend */
    MOST_NAMED = 24,   /* with more groups, the tags on the map are numbers from the legend */
    TAG_FONT = 13,
    NUMBER_FONT = 11,
    TAG_TEXT_WIDTH = 170,
    NO_GROUP = -1
};

/* A class that the map shows. */
typedef struct {
    const char *name;
    size_t class_index, size; /* how many dots it has */
    const char *color;
    tg_point anchor; /* where its dots are densest */
    tg_point tag;    /* the centre of its tag */
    float tag_width, tag_height;
} dot_group;

typedef struct {
    size_t count;
    tg_point *dots;    /* [count] */
    int32_t *group_of; /* [count], or NO_GROUP */
    dot_group *groups; /* in the order of the classes */
    size_t group_count;
    size_t unlabeled, in_small_classes; /* the dots with no group */
    bool multi_label;
    bool numbered;
} map_layout;

map_layout lay_out_map(const text_map *map);
void map_layout_free(map_layout *layout);

/* As much of `text` as fits `most` pixels in a font of `size`, and an estimate of its width. */
typedef struct {
    tg_text text;
    float width;
    bool cut; /* an ellipsis follows, and is counted */
} fitted_text;

fitted_text fit_text(const char *text, float size, float most);
