/* Named arrays and string metadata: a checkpoint or a model, read from a file or built in memory.
 * An archive that is no longer being added to is safe to read from many threads. */
#pragma once

#include "base/dtype.h"
#include "base/error.h"

enum { TG_MAX_RANK = 4 };
#define TG_ANY_SIZE SIZE_MAX

/* Row-major, contiguous and aligned for its type. It lives as long as its archive. */
typedef struct {
    const char *name;
    tg_dtype type;
    int rank;
    size_t shape[TG_MAX_RANK];
    size_t count; /* the product of the shape */
    const void *data;
} tg_array;

static inline size_t tg_array_bytes(const tg_array *array) {
    return array->count * tg_dtype_size(array->type);
}

typedef struct tg_archive tg_archive;

/* `source` names the archive in messages. */
TG_MUST_USE tg_status tg_archive_new(const char *source, tg_archive **out, tg_error *error);
void tg_archive_free(tg_archive *archive);
const char *tg_archive_source(const tg_archive *archive);

/* Adds a zeroed [rows, cols] array, 64-byte aligned, and hands back its storage to be filled. */
TG_MUST_USE tg_status tg_archive_add(tg_archive *archive, const char *name, tg_dtype type,
                                     size_t rows, size_t cols, void **data, tg_error *error);
/* Adds a copy of a [rows, cols] array. */
TG_MUST_USE tg_status tg_archive_put(tg_archive *archive, const char *name, tg_dtype type,
                                     size_t rows, size_t cols, const void *data, tg_error *error);
/* Adds a row of bytes that must outlive the archive. */
TG_MUST_USE tg_status tg_archive_lend(tg_archive *archive, const char *name, const void *data,
                                      size_t bytes, tg_error *error);
TG_MUST_USE tg_status tg_archive_set_text(tg_archive *archive, const char *key, const char *value,
                                          tg_error *error);

/* Copies all of `inner`, with `prefix` before each name. */
TG_MUST_USE tg_status tg_archive_nest(tg_archive *outer, const char *prefix,
                                      const tg_archive *inner, tg_error *error);
/* The entries under `prefix`, without it. The view borrows their data. */
TG_MUST_USE tg_status tg_archive_view(const tg_archive *outer, const char *prefix, tg_archive **out,
                                      tg_error *error);

/* Each gives NULL if there is no such entry. */
const tg_array *tg_archive_at(const tg_archive *archive, size_t index);
const tg_array *tg_archive_find(const tg_archive *archive, const char *name);
const char *tg_archive_text(const tg_archive *archive, const char *key);

/* The array of this type and shape (either size may be TG_ANY_SIZE), or an error that names it. */
TG_MUST_USE tg_status tg_archive_require(const tg_archive *archive, const char *name, tg_dtype type,
                                         size_t rows, size_t cols, const tg_array **out,
                                         tg_error *error);

/* Converts an array of any floating type into out[array->count]; false for another type. */
bool tg_array_to_floats(const tg_array *array, float *out);
