/* Arrays of floats inside a model. */
#pragma once

#include "store/archive.h"

/* Points `out` at the array of this name and shape. */
TG_MUST_USE static inline tg_status tg_open_floats(const tg_archive *archive, const char *name,
                                                   size_t rows, size_t cols, const float **out,
                                                   tg_error *error) {
    const tg_array *array;
    TG_CHECK(tg_archive_require(archive, name, TG_F32, rows, cols, &array, error));
    *out = array->data;
    return TG_OK;
}

/* Adds a zeroed one, to be filled. */
TG_MUST_USE static inline tg_status tg_add_floats(tg_archive *archive, const char *name,
                                                  size_t rows, size_t cols, float **out,
                                                  tg_error *error) {
    void *data;
    TG_CHECK(tg_archive_add(archive, name, TG_F32, rows, cols, &data, error));
    *out = data;
    return TG_OK;
}
