/* The method `gtpm-class`: walks masked to class profiles. */
#pragma once

#include "method/gtpm/nodes.h"
#include "method/workspaces.h"

extern const tg_family tg_class_walk_family;

/* The family's state. A text's logits are its node weights times `table`, plus `transition_weight`
 * times its class transitions under `profiles`. */
typedef struct {
    tg_nodes nodes;
    size_t classes;
    const float *table;             /* [nodes, classes]; the words' rows come first */
    const float *profiles;          /* [words + 1, classes]: p(class | word), then the shares */
    const float *transition_weight; /* [1] */
    tg_workspaces workspaces;
} tg_class_walk_model;

TG_MUST_USE tg_status tg_class_walk_fit(const tg_task *task, tg_archive *archive,
                                        tg_held_out *held_out, tg_error *error);
