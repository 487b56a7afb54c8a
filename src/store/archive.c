#include "store/archive.h"

#include <errno.h>

#include "base/file.h"
#include "store/archive_private.h"

const char *tg_dtype_name(tg_dtype type) {
    static const char *const names[] = {
        [TG_F32] = "F32", [TG_BF16] = "BF16", [TG_F16] = "F16",  [TG_F64] = "F64", [TG_I8] = "I8",
        [TG_U8] = "U8",   [TG_I16] = "I16",   [TG_U16] = "U16",  [TG_I32] = "I32", [TG_U32] = "U32",
        [TG_I64] = "I64", [TG_U64] = "U64",   [TG_BOOL] = "BOOL"};
    return type < TG_COUNT(names) ? names[type] : NULL;
}

tg_status tg_archive_new(const char *source, tg_archive **out, tg_error *error) {
    tg_archive *archive;
    TG_CHECK(TG_NEW(archive, 1, error));
    archive->source = tg_arena_copy(&archive->arena, source, strlen(source));
    archive->index = json_object();
    archive->texts = json_object();
    if (!archive->source || !archive->index || !archive->texts) {
        tg_archive_free(archive);
        return tg_out_of_memory(error);
    }
    *out = archive;
    return TG_OK;
}

tg_status tg_archive_read(const char *path, tg_archive_reader *reader, tg_archive **out,
                          tg_error *error) {
    tg_archive *archive;
    TG_CHECK(tg_archive_new(path, &archive, error));
    tg_status status = tg_file_map(path, &archive->file, error);
    if (status == TG_OK)
        status = reader(archive, error);
    if (status == TG_OK)
        *out = archive;
    else
        tg_archive_free(archive);
    return status;
}

void tg_archive_free(tg_archive *archive) {
    if (!archive)
        return;
    json_decref(archive->index);
    json_decref(archive->texts);
    free(archive->arrays);
    tg_arena_free(&archive->arena);
    tg_file_unmap(&archive->file);
    free(archive);
}

const char *tg_archive_source(const tg_archive *archive) {
    return archive->source;
}

/* ---- Adding ---- */

bool tg_array_measure(tg_array *array) {
    array->count = 1;
    for (int axis = 0; axis < array->rank; axis++)
        if (__builtin_mul_overflow(array->count, array->shape[axis], &array->count))
            return false;
    return array->count <= PTRDIFF_MAX / tg_dtype_size(array->type);
}

tg_status tg_archive_allocate(tg_archive *archive, size_t bytes, void **data, tg_error *error) {
    char *start;
    TG_CHECK(TG_ARENA_NEW(&archive->arena, start, bytes + TG_ARRAY_ALIGNMENT, error));
    *data = start + -(uintptr_t)start % TG_ARRAY_ALIGNMENT;
    return TG_OK;
}

tg_status tg_archive_insert(tg_archive *archive, tg_array array, tg_error *error) {
    if (tg_archive_find(archive, array.name))
        return tg_fail(error, TG_ERROR_FORMAT, "%s has two arrays named \"%s\"", archive->source,
                       array.name);
    if ((uintptr_t)array.data % tg_dtype_size(array.type)) {
        void *copy;
        TG_CHECK(tg_archive_allocate(archive, tg_array_bytes(&array), &copy, error));
        array.data = memcpy(copy, array.data, tg_array_bytes(&array));
    }
    tg_array *stored;
    TG_CHECK(TG_ARENA_NEW(&archive->arena, stored, 1, error));
    TG_CHECK(TG_RESERVE(archive->arrays, archive->capacity, archive->count + 1, error));
    array.name = tg_arena_copy(&archive->arena, array.name, strlen(array.name));
    if (!array.name || json_object_set_new_nocheck(archive->index, array.name,
                                                   json_integer((json_int_t)archive->count)))
        return tg_out_of_memory(error);
    *stored = array;
    archive->arrays[archive->count++] = stored;
    return TG_OK;
}

tg_status tg_archive_add(tg_archive *archive, const char *name, tg_dtype type, size_t rows,
                         size_t cols, void **data, tg_error *error) {
    tg_array array = {.name = name, .type = type, .rank = 2, .shape = {rows, cols}};
    if (!tg_array_measure(&array))
        return tg_out_of_memory(error);
    void *storage;
    TG_CHECK(tg_archive_allocate(archive, tg_array_bytes(&array), &storage, error));
    array.data = storage;
    TG_CHECK(tg_archive_insert(archive, array, error));
    *data = storage;
    return TG_OK;
}

tg_status tg_archive_put(tg_archive *archive, const char *name, tg_dtype type, size_t rows,
                         size_t cols, const void *data, tg_error *error) {
    void *storage;
    TG_CHECK(tg_archive_add(archive, name, type, rows, cols, &storage, error));
    if (rows && cols)
        memcpy(storage, data, rows * cols * tg_dtype_size(type));
    return TG_OK;
}

tg_status tg_archive_lend(tg_archive *archive, const char *name, const void *data, size_t bytes,
                          tg_error *error) {
    return tg_archive_insert(archive, (tg_array){name, TG_U8, 2, {1, bytes}, bytes, data}, error);
}

tg_status tg_archive_set_text(tg_archive *archive, const char *key, const char *value,
                              tg_error *error) {
    errno = 0;
    if (json_object_set_new(archive->texts, key, json_string(value)) == 0)
        return TG_OK;
    if (errno == ENOMEM)
        return tg_out_of_memory(error);
    return tg_fail(error, TG_ERROR_ARGUMENT, "cannot store \"%s\" in %s: it must be UTF-8", key,
                   archive->source);
}

/* ---- Finding ---- */

const tg_array *tg_archive_at(const tg_archive *archive, size_t index) {
    return index < archive->count ? archive->arrays[index] : NULL;
}

const tg_array *tg_archive_find(const tg_archive *archive, const char *name) {
    const json_t *position = json_object_get(archive->index, name);
    return position ? archive->arrays[json_integer_value(position)] : NULL;
}

const char *tg_archive_text(const tg_archive *archive, const char *key) {
    return json_string_value(json_object_get(archive->texts, key));
}

tg_status tg_archive_require(const tg_archive *archive, const char *name, tg_dtype type,
                             size_t rows, size_t cols, const tg_array **out, tg_error *error) {
    const tg_array *array = tg_archive_find(archive, name);
    if (!array)
        return tg_archive_damaged(archive, error, "it has no array \"%s\"", name);
    if (array->type != type)
        return tg_archive_damaged(archive, error, "\"%s\" holds %s, not %s", name,
                                  tg_dtype_name(array->type), tg_dtype_name(type));
    if (array->rank != 2)
        return tg_archive_damaged(archive, error, "\"%s\" has rank %d, not 2", name, array->rank);
    rows = rows == TG_ANY_SIZE ? array->shape[0] : rows;
    cols = cols == TG_ANY_SIZE ? array->shape[1] : cols;
    if (array->shape[0] != rows || array->shape[1] != cols)
        return tg_archive_damaged(archive, error, "\"%s\" has shape [%zu, %zu], not [%zu, %zu]",
                                  name, array->shape[0], array->shape[1], rows, cols);
    *out = array;
    return TG_OK;
}

/* ---- Converting ---- */

/* IEEE binary16: a sign, 5 exponent bits biased by 15, and 10 fraction bits. */
static float from_f16(uint16_t half) {
    uint32_t exponent = (half >> 10) & 31;
    uint32_t fraction = half & 1023;
    float magnitude = (float)fraction * 0x1p-24f; /* right for zero and subnormals */
    if (exponent)
        magnitude =
            tg_float_of((exponent == 31 ? 255 : exponent - 15 + 127) << 23 | fraction << 13);
    return half >> 15 ? -magnitude : magnitude;
}

bool tg_array_to_floats(const tg_array *array, float *out) {
    const uint16_t *halves = array->data;
    switch (array->type) {
    case TG_F32:
        memcpy(out, array->data, tg_array_bytes(array));
        return true;
    case TG_BF16:
        for (size_t i = 0; i < array->count; i++)
            out[i] = tg_from_bf16(halves[i]);
        return true;
    case TG_F16:
        for (size_t i = 0; i < array->count; i++)
            out[i] = from_f16(halves[i]);
        return true;
    case TG_F64:
        for (size_t i = 0; i < array->count; i++)
            out[i] = (float)((const double *)array->data)[i];
        return true;
    default:
        return false;
    }
}
