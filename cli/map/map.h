/* A map of texts, drawn as SVG and coloured by their labels. */
#pragma once

#include "../buffer.h"

typedef struct {
    const tg_dataset *data;
    const tg_model *model; /* that made the vectors; NULL for GTPM's, learnt from the data */
    size_t count;
    const size_t *shown;    /* [count]: positions in the data */
    const tg_point *points; /* [count] */
} text_map;

/* One <svg> element, with no script, style sheet or link: a whole file, or part of a page. */
void put_map(buffer *out, const text_map *map);
