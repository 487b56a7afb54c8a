/* The texts that a method takes its words and its graph from. */
#pragma once

#include "base/memory.h"
#include "method/method.h"

/* A new array of the task's first `labeled` texts, and then its unlabelled ones. */
TG_MUST_USE static inline tg_status tg_graph_texts(const tg_task *task, size_t labeled,
                                                   tg_text **out, tg_error *error) {
    TG_CHECK(TG_NEW(*out, labeled + task->unlabeled_count, error));
    memcpy(*out, task->texts, labeled * sizeof **out);
    memcpy(*out + labeled, task->texts + task->train_count + task->valid_count,
           task->unlabeled_count * sizeof **out);
    return TG_OK;
}
