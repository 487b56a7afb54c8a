/* The details of an evaluation, as JSON: the confusion matrix with its examples, and two curves. */
#pragma once

#include <jansson.h>

#include "data/dataset.h"
#include "eval/breakdown.h"

/* The breakdown is sorted. NULL if memory ran out. */
json_t *tg_describe_details(const tg_breakdown *breakdown, const tg_dataset *data,
                            const tg_mapped_labels *truth);
