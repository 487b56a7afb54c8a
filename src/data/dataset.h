/* Texts and labels in memory, and what training and evaluation do with them. */
#pragma once

#include "base/lists.h"
#include "base/memory.h"

struct tg_dataset {
    tg_layout layout;
    size_t count, labeled_count;
    tg_text *texts;       /* [count] */
    tg_text *ids;         /* [count], or NULL */
    tg_text *paraphrases; /* [count, TG_PARAPHRASES], or NULL */
    size_t *lines;        /* [count]: where each record begins in its source */
    tg_lists labels;      /* [count]: ascending classes; at most one unless multi_label */
    bool multi_label;
    const char *label_separator; /* found in the cells, and not given by the setting; or NULL */
    size_t classes;
    const char **class_names; /* [classes] */
    size_t *class_sizes;      /* [classes]: texts that have the label */
    tg_arena arena;           /* the strings */
};

/* A dataset's labels, renumbered for another label table. */
typedef struct {
    tg_lists labels; /* [dataset->count], each ascending */
    /* The table's names, then those that only the dataset has: a class at or past the table's size
     * was unseen in training. The strings are borrowed from the table and the dataset. */
    const char **class_names;
    size_t classes;
} tg_mapped_labels;

/* Matches labels by the rules that merge them within a file; `keep_case` is the table's setting. */
TG_MUST_USE tg_status tg_dataset_map_labels(const tg_dataset *dataset, const char *const *names,
                                            size_t classes, bool keep_case,
                                            tg_mapped_labels *mapped, tg_error *error);
void tg_mapped_labels_free(tg_mapped_labels *mapped);

/* Every text's position in the dataset: training, then validation, then unlabelled, each ascending.
 * Free `order`. */
typedef struct {
    size_t *order; /* [dataset->count] */
    size_t train_count, valid_count, unlabeled_count;
} tg_split;

/* Holds out about `share` of each class, which may be 0. Every class keeps a training example, and
 * all the copies of a text fall on one side. */
TG_MUST_USE tg_status tg_dataset_split(const tg_dataset *dataset, double share, uint64_t seed,
                                       tg_split *split, tg_error *error);
