/* Counters for Prometheus. Any thread may add to them. None holds anything that a client sent. */
#pragma once

#include <stdatomic.h>

#include "../buffer.h"

enum { STATUS_CODES = 600, DURATION_BUCKETS = 12 };

/* Starts zeroed, but for `labels`. */
typedef struct {
    atomic_size_t in_progress, responses[STATUS_CODES];
    atomic_size_t batches, texts, truncated, abstentions[TG_ABSTAIN_UNSURE + 1];
    atomic_size_t *labels; /* [classes] */
    atomic_size_t durations[DURATION_BUCKETS], microseconds;
} metrics;

/* One call of the model. */
void count_batch(metrics *counts, const tg_prediction *predictions, size_t count);
void count_duration(metrics *counts, double seconds);

/* In Prometheus's text format, version 0.0.4. */
void put_metrics(buffer *out, const metrics *counts, const tg_model *model);
