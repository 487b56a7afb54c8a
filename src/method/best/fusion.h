/* Weights for a sum of several models' logits, fitted on the validation texts. */
#pragma once

#include "method/supervision.h"

enum { TG_MOST_PARTS = 4 };

typedef struct {
    const tg_task *task;
    size_t parts;
    const float *logits[TG_MOST_PARTS]; /* each [valid_count, classes] */
    float *sum;                         /* room for one more of those */
} tg_opinion_pool;

typedef struct {
    float weights[TG_MOST_PARTS]; /* 0 for a part that adds nothing */
    tg_validation fused;
    tg_validation without[TG_MOST_PARTS]; /* the other parts, fused again */
} tg_fusion;

/* The result is at least as accurate on those texts as the first part. Leaves its logits in
 * pool->sum. */
tg_fusion tg_fuse(const tg_opinion_pool *pool);
