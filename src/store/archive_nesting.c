/* Archives inside archives, told apart by a prefix on every name. */
#include "store/archive_private.h"

static tg_status join(tg_archive *archive, const char *prefix, const char *name, const char **out,
                      tg_error *error) {
    char *joined;
    TG_CHECK(TG_ARENA_NEW(&archive->arena, joined, strlen(prefix) + strlen(name) + 1, error));
    stpcpy(stpcpy(joined, prefix), name);
    *out = joined;
    return TG_OK;
}

tg_status tg_archive_nest(tg_archive *outer, const char *prefix, const tg_archive *inner,
                          tg_error *error) {
    for (size_t i = 0; i < inner->count; i++) {
        tg_array array = *inner->arrays[i];
        void *copy;
        TG_CHECK(join(outer, prefix, array.name, &array.name, error));
        TG_CHECK(tg_archive_allocate(outer, tg_array_bytes(&array), &copy, error));
        array.data = memcpy(copy, array.data, tg_array_bytes(&array));
        TG_CHECK(tg_archive_insert(outer, array, error));
    }
    const char *key, *joined;
    json_t *value;
    json_object_foreach(inner->texts, key, value) {
        TG_CHECK(join(outer, prefix, key, &joined, error));
        TG_CHECK(tg_archive_set_text(outer, joined, json_string_value(value), error));
    }
    return TG_OK;
}

static tg_status fill_view(const tg_archive *outer, const char *prefix, tg_archive *view,
                           tg_error *error) {
    size_t length = strlen(prefix);
    for (size_t i = 0; i < outer->count; i++) {
        tg_array array = *outer->arrays[i];
        if (strncmp(array.name, prefix, length) != 0)
            continue;
        array.name += length;
        TG_CHECK(tg_archive_insert(view, array, error));
    }
    const char *key;
    json_t *value;
    json_object_foreach(outer->texts, key, value) {
        if (strncmp(key, prefix, length) == 0 && json_object_set(view->texts, key + length, value))
            return tg_out_of_memory(error);
    }
    return TG_OK;
}

tg_status tg_archive_view(const tg_archive *outer, const char *prefix, tg_archive **out,
                          tg_error *error) {
    tg_archive *view;
    TG_CHECK(tg_archive_new(outer->source, &view, error));
    tg_status status = fill_view(outer, prefix, view, error);
    if (status == TG_OK)
        *out = view;
    else
        tg_archive_free(view);
    return status;
}
