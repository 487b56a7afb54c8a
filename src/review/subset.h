/* A dataset put together from the texts of others, whose bytes and class names it borrows. */
#pragma once

#include "data/dataset.h"
#include "data/distinct.h"

typedef struct {
    tg_dataset data;
    size_t text_capacity, start_capacity, label_capacity;
} tg_subset;

/* An empty subset with the layout and classes of `like`. Free it even after a failure. */
TG_MUST_USE tg_status tg_subset_init(tg_subset *subset, const tg_dataset *like, tg_error *error);
/* `labels` are ascending, and there are none for an unlabelled text. */
TG_MUST_USE tg_status tg_subset_add(tg_subset *subset, tg_text text, const int32_t *labels,
                                    size_t label_count, tg_error *error);
void tg_subset_free(tg_subset *subset);

/* Adds, unlabelled, each distinct text of `source` that is not blank and not yet in `seen`, which
 * then holds it. positions[texts of `source`] may be NULL; it receives where each came from. */
TG_MUST_USE tg_status tg_subset_add_unseen(tg_subset *subset, const tg_dataset *source,
                                           tg_distinct *seen, size_t *positions, tg_error *error);
/* Puts the labelled texts of `data` into `seen`. */
TG_MUST_USE tg_status tg_see_labeled(const tg_dataset *data, tg_distinct *seen, tg_error *error);
