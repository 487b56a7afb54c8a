/* Turns the label cells of a dataset's texts into classes. Each distinct cell is worked on once:
 *
 *   cell "Joy, anger" -> spellings "Joy", "anger" -> classes "joy", "anger" */
#pragma once

#include "base/options.h"
#include "data/dataset.h"
#include "data/distinct.h"

enum { TG_CLASS_LIMIT = 100000 };

typedef struct {
    tg_text text;
    size_t uses, first_line;
} tg_label_cell;

/* Starts zeroed. */
typedef struct {
    tg_label_cell *cells; /* [distinct.count] */
    tg_distinct distinct;
    size_t *cell_of; /* [count]: for each text */
    size_t count, capacity, cell_capacity;
    tg_arena arena;
} tg_label_cells;

/* Adds the next text's cell, which may be empty or a list. */
TG_MUST_USE tg_status tg_label_cells_add(tg_label_cells *cells, tg_text cell, size_t line,
                                         tg_error *error);
void tg_label_cells_free(tg_label_cells *cells);

/* Fills in the labels and classes of a dataset that has its texts and layout. */
TG_MUST_USE tg_status tg_assign_labels(tg_dataset *dataset, const tg_label_cells *cells,
                                       const tg_options *options, const tg_monitor *monitor,
                                       tg_error *error);
