/* A pickled dict maps names to tensors. A tensor is a view (offset, shape, strides) of a storage,
 * and the storages lie outside the pickle, each under a key. Several tensors may share one. */
#include "store/pytorch.h"

#include <stdio.h>
#include <zip.h>

#include "base/span.h"
#include "store/archive_private.h"
#include "store/pickle.h"

/* Tied weights and compression make a checkpoint larger in memory than on disk, but not by more. */
enum { MAX_GROWTH = 8, GROWTH_SLACK_BYTES = 1 << 20 };

/* The first pickle of a legacy file: its magic number. */
static const char LEGACY_START[] = "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19\x2e";
static const char ZIP_START[] = "PK\x03\x04";
static const char REBUILD_TENSOR[] = "torch._utils._rebuild_tensor_v2";
static const char REBUILD_PARAMETER[] = "torch._utils._rebuild_parameter";

typedef struct {
    const char *key;
    tg_dtype type;
    tg_text bytes; /* `data` is NULL until the container has been read */
} storage;

typedef struct {
    tg_array array; /* without its data */
    storage *storage;
    size_t offset, strides[TG_MAX_RANK]; /* in elements */
} view;

typedef struct {
    tg_archive *archive;
    tg_error *error;
    tg_pickle_reader pickles;
    view *views;
    storage *storages;
    size_t view_count, storage_count;
    json_t *storage_index; /* key -> position in `storages` */
    size_t budget;         /* the bytes that may still be copied out of the file */
} loader;

#define damaged(l, ...) tg_archive_damaged((l)->archive, (l)->error, __VA_ARGS__)

static tg_status spend(loader *l, size_t bytes) {
    if (__builtin_sub_overflow(l->budget, bytes, &l->budget))
        return damaged(l, "its tensors are far larger than the file");
    return TG_OK;
}

/* ---- The state dict ---- */

static bool find_storage_type(const char *global, tg_dtype *type) {
    static const struct {
        const char *global;
        tg_dtype type;
    } types[] = {{"torch.FloatStorage", TG_F32},     {"torch.HalfStorage", TG_F16},
                 {"torch.BFloat16Storage", TG_BF16}, {"torch.DoubleStorage", TG_F64},
                 {"torch.LongStorage", TG_I64},      {"torch.IntStorage", TG_I32},
                 {"torch.ShortStorage", TG_I16},     {"torch.CharStorage", TG_I8},
                 {"torch.ByteStorage", TG_U8},       {"torch.BoolStorage", TG_BOOL}};
    for (size_t i = 0; i < TG_COUNT(types); i++) {
        if (strcmp(global, types[i].global) == 0) {
            *type = types[i].type;
            return true;
        }
    }
    return false;
}

static bool is_allowed(const char *global) {
    tg_dtype type;
    return strcmp(global, REBUILD_TENSOR) == 0 || strcmp(global, REBUILD_PARAMETER) == 0 ||
           find_storage_type(global, &type);
}

/* A short string that is safe to show in a message. */
static const char *name_at(const tg_pickle *node, size_t index) {
    const tg_pickle *item = tg_pickle_item(node, index, TG_PICKLE_TEXT);
    if (!item)
        return NULL;
    for (size_t i = 0; item->text[i]; i++)
        if (i == 256 || (uint8_t)item->text[i] < ' ')
            return NULL;
    return item->text;
}

static bool size_at(const tg_pickle *node, size_t index, size_t *size) {
    const tg_pickle *item = tg_pickle_item(node, index, TG_PICKLE_INTEGER);
    *size = item ? (size_t)item->integer : 0;
    return item && item->integer >= 0;
}

static storage *find_storage(const loader *l, const char *key) {
    const json_t *position = json_object_get(l->storage_index, key);
    return position ? &l->storages[json_integer_value(position)] : NULL;
}

/* An id is ("storage", type, key, device, count); legacy files add a sixth field, None. */
static tg_status parse_storage(loader *l, const tg_pickle *id, view *tensor) {
    const tg_pickle *type = tg_pickle_item(id, 1, TG_PICKLE_GLOBAL);
    storage named = {name_at(id, 2)};
    if (!type || !named.key || !find_storage_type(type->text, &named.type) ||
        (id->count > 5 && !tg_pickle_item(id, 5, TG_PICKLE_NONE)))
        return damaged(l, "\"%s\" names no storage", tensor->array.name);
    if (!json_object_get(l->storage_index, named.key)) {
        json_t *position = json_integer((json_int_t)l->storage_count);
        if (json_object_set_new_nocheck(l->storage_index, named.key, position) != 0)
            return tg_out_of_memory(l->error);
        l->storages[l->storage_count++] = named;
    }
    tensor->storage = find_storage(l, named.key);
    tensor->array.type = named.type;
    return TG_OK;
}

/* The call's arguments start (storage, offset, shape, strides). */
static tg_status parse_view(loader *l, const tg_pickle *call, view *tensor) {
    tg_array *array = &tensor->array;
    const tg_pickle *shape = tg_pickle_item(call, 2, TG_PICKLE_SEQUENCE);
    const tg_pickle *strides = tg_pickle_item(call, 3, TG_PICKLE_SEQUENCE);
    TG_CHECK(parse_storage(l, tg_pickle_item(call, 0, TG_PICKLE_PERSISTENT), tensor));
    if (shape && shape->count > TG_MAX_RANK)
        return tg_fail(l->error, TG_ERROR_UNSUPPORTED, "%s: \"%s\" has more than %d dimensions",
                       l->archive->source, array->name, TG_MAX_RANK);
    bool valid = shape && size_at(call, 1, &tensor->offset);
    array->rank = valid ? (int)shape->count : 0;
    for (int axis = 0; valid && axis < array->rank; axis++)
        valid = size_at(shape, axis, &array->shape[axis]) &&
                size_at(strides, axis, &tensor->strides[axis]);
    if (!valid || !tg_array_measure(array))
        return damaged(l, "\"%s\" has an impossible shape", array->name);
    return TG_OK;
}

static tg_status read_state_dict(loader *l, tg_text *bytes) {
    const tg_pickle *dict;
    TG_CHECK(tg_pickle_read(&l->pickles, bytes, &dict, l->error));
    if (dict->kind != TG_PICKLE_DICT)
        return damaged(l, "it holds no state dict");
    size_t count = dict->count / 2;
    TG_CHECK(TG_ARENA_NEW(&l->pickles.arena, l->views, count, l->error));
    TG_CHECK(TG_ARENA_NEW(&l->pickles.arena, l->storages, count, l->error));
    for (size_t i = 0; i < count; i++) {
        view *tensor = &l->views[l->view_count++];
        tensor->array.name = name_at(dict, 2 * i);
        if (!tensor->array.name)
            return damaged(l, "a tensor has no name");
        const tg_pickle *call = tg_pickle_item(dict, 2 * i + 1, TG_PICKLE_CALL);
        if (call && strcmp(call->text, REBUILD_PARAMETER) == 0)
            call = tg_pickle_item(call, 0, TG_PICKLE_CALL);
        if (!call || strcmp(call->text, REBUILD_TENSOR) != 0)
            return tg_fail(l->error, TG_ERROR_UNSUPPORTED,
                           "%s: \"%s\" is not a tensor; save only the model's state dict",
                           l->archive->source, tensor->array.name);
        TG_CHECK(parse_view(l, call, tensor));
    }
    return TG_OK;
}

/* ---- The legacy container ---- */

/* A 64-bit count of elements, then the elements. */
static tg_status take_storage(loader *l, tg_text *rest, storage *target) {
    uint64_t count = UINT64_MAX;
    size_t element_size = tg_dtype_size(target->type);
    if (rest->size >= sizeof count)
        memcpy(&count, rest->data, sizeof count);
    if (rest->size < sizeof count || count > (rest->size - sizeof count) / element_size)
        return damaged(l, "it is truncated");
    target->bytes = (tg_text){rest->data + sizeof count, count * element_size};
    rest->data += sizeof count + target->bytes.size;
    rest->size -= sizeof count + target->bytes.size;
    return TG_OK;
}

/* Five pickles (magic number, version, system, state dict, storage keys), then the storages. */
static tg_status read_legacy(loader *l) {
    tg_text rest = l->archive->file;
    const tg_pickle *preamble, *keys;
    for (int i = 0; i < 3; i++)
        TG_CHECK(tg_pickle_read(&l->pickles, &rest, &preamble, l->error));
    TG_CHECK(read_state_dict(l, &rest));
    TG_CHECK(tg_pickle_read(&l->pickles, &rest, &keys, l->error));
    for (size_t i = 0; i < keys->count; i++) {
        storage *target = find_storage(l, name_at(keys, i));
        if (!target)
            return damaged(l, "it lists a storage that no tensor uses");
        TG_CHECK(take_storage(l, &rest, target));
    }
    return TG_OK;
}

/* ---- The zip container ---- */

/* Copies out <top folder>/<folder><name>, checking its CRC. The top folder may have any name. */
static tg_status read_entry(loader *l, zip_t *zip, const char *folder, const char *name,
                            tg_text *bytes) {
    const char *first = zip_get_name(zip, 0, 0);
    char path[1024];
    zip_stat_t info;
    if (first)
        snprintf(path, sizeof path, "%.*s/%s%s", (int)strcspn(first, "/"), first, folder, name);
    if (!first || zip_stat(zip, path, 0, &info) != 0)
        return damaged(l, "it has no entry %s%s", folder, name);
    void *data;
    TG_CHECK(spend(l, info.size));
    TG_CHECK(tg_archive_allocate(l->archive, info.size, &data, l->error));
    zip_file_t *entry = zip_fopen_index(zip, info.index, 0);
    char beyond; /* libzip compares the CRC only on reading past the end */
    bool intact = entry && zip_fread(entry, data, info.size) == (zip_int64_t)info.size &&
                  zip_fread(entry, &beyond, 1) == 0;
    if (entry)
        zip_fclose(entry);
    *bytes = (tg_text){data, info.size};
    return intact ? TG_OK : damaged(l, "its entry %s%s fails its checksum", folder, name);
}

static tg_status read_entries(loader *l, zip_t *zip) {
    tg_text bytes;
    if (zip_name_locate(zip, "byteorder", ZIP_FL_NODIR) >= 0) {
        TG_CHECK(read_entry(l, zip, "", "byteorder", &bytes));
        if (tg_same_text(bytes, tg_span("big")))
            return tg_fail(l->error, TG_ERROR_UNSUPPORTED,
                           "%s is big-endian; save the weights as model.safetensors",
                           l->archive->source);
    }
    TG_CHECK(read_entry(l, zip, "", "data.pkl", &bytes));
    TG_CHECK(read_state_dict(l, &bytes));
    for (size_t i = 0; i < l->storage_count; i++)
        TG_CHECK(read_entry(l, zip, "data/", l->storages[i].key, &l->storages[i].bytes));
    return TG_OK;
}

static tg_status read_zip(loader *l) {
    zip_t *zip = zip_open(l->archive->source, ZIP_RDONLY, NULL);
    if (!zip)
        return damaged(l, "it is truncated, or its zip directory is broken");
    tg_status status = read_entries(l, zip);
    zip_discard(zip);
    return status;
}

/* ---- From views to arrays ---- */

static bool fits_storage(const view *tensor) {
    size_t last = tensor->offset;
    for (int axis = 0; axis < tensor->array.rank; axis++) {
        size_t reach;
        if (__builtin_mul_overflow(tensor->array.shape[axis] - 1, tensor->strides[axis], &reach) ||
            __builtin_add_overflow(last, reach, &last))
            return false;
    }
    return last < tensor->storage->bytes.size / tg_dtype_size(tensor->array.type);
}

static bool is_row_major(const view *tensor) {
    size_t expected = 1;
    for (int axis = tensor->array.rank; axis--; expected *= tensor->array.shape[axis])
        if (tensor->array.shape[axis] > 1 && tensor->strides[axis] != expected)
            return false;
    return true;
}

/* Copies the view's elements in row-major order, counting through the axes like an odometer. */
static void gather(const view *tensor, const char *first, char *out) {
    const tg_array *array = &tensor->array;
    size_t element_size = tg_dtype_size(array->type);
    size_t index[TG_MAX_RANK] = {0};
    size_t position = 0;
    for (size_t i = 0; i < array->count; i++) {
        memcpy(out + i * element_size, first + position * element_size, element_size);
        for (int axis = array->rank; axis--;) {
            position += tensor->strides[axis];
            if (++index[axis] < array->shape[axis])
                break;
            position -= array->shape[axis] * tensor->strides[axis];
            index[axis] = 0;
        }
    }
}

static tg_status add_array(loader *l, const view *tensor) {
    tg_array array = tensor->array;
    array.data = tensor->storage->bytes.data;
    if (!array.data || (array.count && !fits_storage(tensor)))
        return damaged(l, "\"%s\" reaches outside its storage", array.name);
    TG_CHECK(spend(l, tg_array_bytes(&array)));
    if (array.count)
        array.data = tensor->storage->bytes.data + tensor->offset * tg_dtype_size(array.type);
    if (!is_row_major(tensor)) {
        void *copy;
        TG_CHECK(tg_archive_allocate(l->archive, tg_array_bytes(&array), &copy, l->error));
        gather(tensor, array.data, copy);
        array.data = copy;
    }
    return tg_archive_insert(l->archive, array, l->error);
}

static tg_status read_container(loader *l) {
    if (tg_starts_with(l->archive->file, ZIP_START))
        return read_zip(l);
    if (tg_starts_with(l->archive->file, LEGACY_START))
        return read_legacy(l);
    return tg_fail(l->error, TG_ERROR_FORMAT,
                   "%s is not a PyTorch checkpoint; if it came from git, run `git lfs pull`",
                   l->archive->source);
}

static tg_status read_checkpoint(tg_archive *archive, tg_error *error) {
    loader l = {.archive = archive,
                .error = error,
                .pickles = {archive->source, is_allowed},
                .storage_index = json_object(),
                .budget = MAX_GROWTH * archive->file.size + GROWTH_SLACK_BYTES};
    tg_status status = l.storage_index ? read_container(&l) : tg_out_of_memory(error);
    for (size_t i = 0; status == TG_OK && i < l.view_count; i++)
        status = add_array(&l, &l.views[i]);
    json_decref(l.storage_index);
    tg_arena_free(&l.pickles.arena);
    return status;
}

tg_status tg_pytorch_open(const char *path, tg_archive **out, tg_error *error) {
    return tg_archive_read(path, read_checkpoint, out, error);
}
