/* Classifying many texts in constant memory, with progress and a note of any truncation. */
#pragma once

#include "base/error.h"

typedef struct {
    size_t first, count;
    const tg_prediction *predictions; /* [count] */
    const float *probabilities;       /* [count, classes] */
} tg_scanned;

typedef struct {
    const tg_model *model;
    int threads;
    const tg_monitor *monitor;
    const char *stage;
    /* Receives each batch, in order. */
    tg_status (*visit)(void *context, const tg_scanned *batch, tg_error *error);
    void *context;
} tg_scanner;

TG_MUST_USE tg_status tg_scan(const tg_scanner *scanner, const tg_text *texts, size_t count,
                              tg_error *error);
