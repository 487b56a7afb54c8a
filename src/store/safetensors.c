#include "store/safetensors.h"

#include "base/json.h"
#include "store/archive_private.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are used as the file holds them");

enum {
    SIZE_FIELD = sizeof(uint64_t),
    MAX_HEADER_BYTES = 100000000 /* the format's own limit */
};
static const char METADATA[] = "__metadata__";

/* ---- Reading ---- */

bool tg_looks_like_safetensors(tg_text file) {
    return file.size > SIZE_FIELD && file.data[SIZE_FIELD] == '{';
}

static bool find_type(const char *name, tg_dtype *type) {
    for (*type = 0; tg_dtype_name(*type); ++*type)
        if (strcmp(tg_dtype_name(*type), name) == 0)
            return true;
    return false;
}

static bool parse_shape(const json_t *shape, tg_array *array) {
    array->rank = (int)json_array_size(shape);
    for (int axis = 0; axis < array->rank; axis++) {
        const json_t *size = json_array_get(shape, axis);
        if (!json_is_integer(size) || json_integer_value(size) < 0)
            return false;
        array->shape[axis] = (size_t)json_integer_value(size);
    }
    return json_is_array(shape) && tg_array_measure(array);
}

/* `unclaimed` counts the bytes of `data` that no array has taken yet. */
static tg_status parse_array(tg_archive *archive, const char *name, json_t *entry, tg_text data,
                             size_t *unclaimed, tg_error *error) {
    const char *type;
    json_t *shape;
    json_int_t begin, end;
    if (json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &type, "shape", &shape, "data_offsets",
                    &begin, &end) != 0)
        return tg_archive_damaged(archive, error, "\"%s\" lacks a type, shape or offsets", name);
    tg_array array = {.name = name};
    if (!find_type(type, &array.type) || json_array_size(shape) > TG_MAX_RANK)
        return tg_fail(error, TG_ERROR_UNSUPPORTED,
                       "%s: \"%s\" (%s, %zu dimensions) is not supported; use F32, F16 or BF16 "
                       "weights of at most %d dimensions",
                       archive->source, name, type, json_array_size(shape), TG_MAX_RANK);
    if (!parse_shape(shape, &array) || begin < 0 || end < begin ||
        (size_t)(end - begin) != tg_array_bytes(&array))
        return tg_archive_damaged(archive, error, "the shape and offsets of \"%s\" disagree", name);
    if ((size_t)end > data.size)
        return tg_archive_damaged(archive, error, "it is truncated before the end of \"%s\"", name);
    if (__builtin_sub_overflow(*unclaimed, tg_array_bytes(&array), unclaimed))
        return tg_archive_damaged(archive, error, "its arrays overlap");
    array.data = data.data + begin;
    return tg_archive_insert(archive, array, error);
}

static tg_status parse_header(tg_archive *archive, json_t *header, tg_text data, tg_error *error) {
    size_t unclaimed = data.size;
    const char *name;
    json_t *entry;
    json_object_foreach(header, name, entry) {
        if (strcmp(name, METADATA) != 0)
            TG_CHECK(parse_array(archive, name, entry, data, &unclaimed, error));
        else if (json_is_object(entry) && json_object_update(archive->texts, entry) != 0)
            return tg_out_of_memory(error);
    }
    if (unclaimed)
        return tg_archive_damaged(archive, error, "%zu bytes belong to no array", unclaimed);
    return TG_OK;
}

tg_status tg_safetensors_parse(tg_archive *archive, tg_error *error) {
    tg_text file = archive->file;
    if (!tg_looks_like_safetensors(file))
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s is not a safetensors file; if it came from git, run `git lfs pull`",
                       archive->source);
    uint64_t header_size;
    memcpy(&header_size, file.data, SIZE_FIELD);
    if (header_size > MAX_HEADER_BYTES)
        return tg_archive_damaged(archive, error, "its header claims an impossible size");
    if (header_size > file.size - SIZE_FIELD)
        return tg_archive_damaged(archive, error, "it is truncated inside its header");

    json_error_t fault;
    json_t *header;
    TG_CHECK(tg_json_parse((tg_text){file.data + SIZE_FIELD, header_size}, JSON_REJECT_DUPLICATES,
                           &header, &fault, error));
    if (!header)
        return tg_archive_damaged(archive, error, "its header is not JSON at byte %d",
                                  fault.position);
    size_t data_start = SIZE_FIELD + header_size;
    tg_text data = {file.data + data_start, file.size - data_start};
    tg_status status = parse_header(archive, header, data, error);
    json_decref(header);
    return status;
}

tg_status tg_safetensors_open(const char *path, tg_archive **out, tg_error *error) {
    return tg_archive_read(path, tg_safetensors_parse, out, error);
}

/* ---- Writing ---- */

/* The largest power of two, up to TG_ARRAY_ALIGNMENT, that divides the array's size in bytes. */
static size_t roundness(const tg_array *array) {
    size_t bytes = tg_array_bytes(array) | TG_ARRAY_ALIGNMENT;
    return bytes & -bytes;
}

/* The format forbids padding between arrays. Rounder ones go first, so that each starts at a
 * multiple of its own roundness, and therefore of its element size. */
static int compare_arrays(const void *left, const void *right) {
    const tg_array *a = left, *b = right;
    if (roundness(a) != roundness(b))
        return roundness(a) > roundness(b) ? -1 : 1;
    return strcmp(a->name, b->name);
}

static json_t *describe_array(const tg_array *array, size_t offset) {
    json_t *shape = json_array();
    for (int axis = 0; axis < array->rank; axis++) {
        if (json_array_append_new(shape, json_integer((json_int_t)array->shape[axis])) != 0) {
            json_decref(shape);
            return NULL;
        }
    }
    size_t end = offset + tg_array_bytes(array);
    return json_pack("{s:s, s:o, s:[II]}", "dtype", tg_dtype_name(array->type), "shape", shape,
                     "data_offsets", (json_int_t)offset, (json_int_t)end);
}

/* Chooses the arrays' order, and records it in both `header` and `pieces`. */
static tg_status place_arrays(const tg_archive *archive, json_t *header, tg_text *pieces,
                              tg_error *error) {
    tg_array *order;
    TG_CHECK(TG_NEW(order, archive->count, error));
    for (size_t i = 0; i < archive->count; i++)
        order[i] = *archive->arrays[i];
    qsort(order, archive->count, sizeof *order, compare_arrays);

    bool placed = true;
    for (size_t i = 0, offset = 0; placed && i < archive->count; i++) {
        placed = json_object_set_new(header, order[i].name, describe_array(&order[i], offset)) == 0;
        pieces[i] = (tg_text){order[i].data, tg_array_bytes(&order[i])};
        offset += pieces[i].size;
    }
    free(order);
    return placed ? TG_OK : tg_out_of_memory(error);
}

/* The size field, the JSON, and spaces up to the next aligned byte. */
static tg_status encode_header(const json_t *header, tg_safetensors_image *image, tg_error *error) {
    size_t flags = JSON_COMPACT | JSON_SORT_KEYS;
    size_t json_size = json_dumpb(header, NULL, 0, flags);
    size_t total = TG_ROUND_UP(SIZE_FIELD + json_size, TG_ARRAY_ALIGNMENT);
    uint64_t padded_size = total - SIZE_FIELD;
    if (padded_size > MAX_HEADER_BYTES)
        return tg_fail(error, TG_ERROR_UNSUPPORTED,
                       "%zu bytes of metadata are more than a safetensors file holds", json_size);
    TG_CHECK(TG_NEW(image->header, total, error));
    memcpy(image->header, &padded_size, SIZE_FIELD);
    memset(image->header + SIZE_FIELD, ' ', padded_size);
    if (!json_size || json_dumpb(header, image->header + SIZE_FIELD, json_size, flags) != json_size)
        return tg_out_of_memory(error);
    image->pieces[0] = (tg_text){image->header, total};
    return TG_OK;
}

tg_status tg_safetensors_lay_out(const tg_archive *archive, json_t *extra_texts,
                                 tg_safetensors_image *image, tg_error *error) {
    tg_status status;
    *image = (tg_safetensors_image){.count = 1 + archive->count};
    json_t *texts = json_copy(archive->texts);
    json_t *header = json_pack("{s:o}", METADATA, texts);
    if (!header || (extra_texts && json_object_update(texts, extra_texts) != 0))
        TG_TRY(tg_out_of_memory(error));
    TG_TRY(TG_NEW(image->pieces, image->count, error));
    TG_TRY(place_arrays(archive, header, image->pieces + 1, error));
    TG_TRY(encode_header(header, image, error));
done:
    json_decref(header);
    if (status != TG_OK)
        tg_safetensors_image_free(image);
    return status;
}

void tg_safetensors_image_free(tg_safetensors_image *image) {
    free(image->header);
    free(image->pieces);
    *image = (tg_safetensors_image){0};
}
