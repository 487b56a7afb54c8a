/* Which texts of a dataset are copies of one another. */
#pragma once

#include "data/dataset.h"

/* Numbers the distinct texts from 0, in order of their first copy. Free `group_of`, which has an
 * entry for each text. */
TG_MUST_USE tg_status tg_group_copies(const tg_dataset *dataset, size_t **group_of, size_t *groups,
                                      tg_error *error);
