#pragma once

#include "data/dataset.h"

/* Whether the texts at two positions have the same labels. */
bool tg_same_labels(const tg_dataset *dataset, size_t a, size_t b);
