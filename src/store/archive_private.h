/* What the readers and writers of files need of an archive. */
#pragma once

#include <jansson.h>

#include "base/memory.h"
#include "store/archive.h"

enum { TG_ARRAY_ALIGNMENT = 64 };

struct tg_archive {
    const char *source;
    tg_text file;   /* the mapped file that arrays may point into, if any */
    tg_arena arena; /* names, tg_arrays and the data that is not in the file */
    tg_array **arrays;
    size_t count, capacity;
    json_t *index; /* name -> position in `arrays` */
    json_t *texts; /* key -> string */
};

/* Fills an empty archive from its mapped file. */
typedef tg_status tg_archive_reader(tg_archive *archive, tg_error *error);

TG_MUST_USE tg_status tg_archive_read(const char *path, tg_archive_reader *reader, tg_archive **out,
                                      tg_error *error);

/* Zeroed, 64-byte aligned memory that lives as long as the archive. */
TG_MUST_USE tg_status tg_archive_allocate(tg_archive *archive, size_t bytes, void **data,
                                          tg_error *error);
/* Adds an array whose data lives as long as the archive. It is copied only if misaligned. */
TG_MUST_USE tg_status tg_archive_insert(tg_archive *archive, tg_array array, tg_error *error);

/* Sets `count` from the shape; false if the size in bytes would overflow. */
bool tg_array_measure(tg_array *array);

/* As safetensors spells it; NULL past the last type. */
const char *tg_dtype_name(tg_dtype type);

/* Fails with "<source> is damaged: <reason>", the reason being a literal printf format. */
#define tg_archive_damaged(archive, error, reason, ...) \
    tg_fail(error, TG_ERROR_FORMAT, "%s is damaged: " reason "; replace it with a good copy", \
            (archive)->source, ##__VA_ARGS__)
