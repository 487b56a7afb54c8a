#include "model/stored_weights.h"

#include <stdio.h>

enum { NAME_BYTES = 80 };

static const float *find_floats(const tg_archive *archive, const char *name, const char *suffix,
                                size_t count) {
    char full[NAME_BYTES];
    snprintf(full, sizeof full, "%s.%s", name, suffix);
    const tg_array *array;
    bool found = tg_archive_require(archive, full, TG_F32, 1, count, &array, NULL) == TG_OK;
    return found ? array->data : NULL;
}

tg_stored tg_stored_weights(const void *archive, const char *name) {
    const tg_array *array = tg_archive_find(archive, name);
    if (!array || array->rank != 2)
        return (tg_stored){0};
    tg_matrix values = {(void *)array->data, array->shape[0], array->shape[1], array->type};
    if (values.type == TG_F32 || values.type == TG_BF16)
        return (tg_stored){values};
    tg_stored bytes = {values, (float *)find_floats(archive, name, "scales", values.rows),
                       (float *)find_floats(archive, name, "balance", values.cols)};
    return values.type == TG_I8 && bytes.scales ? bytes : (tg_stored){0};
}

/* Points `array` at the storage of that name, which is added at the first call. */
static tg_status find_or_add(tg_archive *archive, const char *name, tg_matrix *array,
                             tg_error *error) {
    const tg_array *earlier = tg_archive_find(archive, name);
    if (!earlier)
        return tg_archive_add(archive, name, array->type, array->rows, array->cols, &array->data,
                              error);
    array->data = (void *)earlier->data;
    return TG_OK;
}

static tg_status store_as_bytes(const tg_parameter *p, tg_matrix values, tg_matrix bytes,
                                tg_archive *archive, tg_error *error) {
    char name[NAME_BYTES];
    tg_matrix scales = {NULL, 1, values.rows, TG_F32}, balance = {NULL, 1, values.cols, TG_F32};
    snprintf(name, sizeof name, "%s.scales", p->name);
    TG_CHECK(find_or_add(archive, name, &scales, error));
    if (p->tensor.balance) {
        snprintf(name, sizeof name, "%s.balance", p->name);
        TG_CHECK(find_or_add(archive, name, &balance, error));
        memcpy(balance.data, p->tensor.balance, tg_matrix_bytes(balance));
    }
    tg_round_to_bytes((tg_stored){bytes, scales.data, balance.data}, values,
                      p->spec.role == TG_BULK);
    return TG_OK;
}

/* `values` is a host copy of the parameter. */
static tg_status store(const tg_parameter *p, tg_matrix values, tg_dtype type, tg_archive *archive,
                       tg_error *error) {
    tg_matrix array = {NULL, values.rows, values.cols, type};
    TG_CHECK(find_or_add(archive, p->name, &array, error));
    if (type == TG_I8)
        return store_as_bytes(p, values, array, archive, error);
    if (type == values.type) {
        memcpy(array.data, values.data, tg_matrix_bytes(values));
    } else {
        for (size_t i = 0; i < tg_matrix_count(values); i++)
            ((uint16_t *)array.data)[i] = tg_to_bf16(((const float *)values.data)[i]);
    }
    return TG_OK;
}

static tg_status store_all(const tg_parameters *set, bool as_bytes, tg_archive *archive,
                           tg_error *error) {
    tg_device *device = set->device;
    tg_status status = TG_OK;
    tg_buffer copy = {0};
    for (const tg_parameter *p = set->first; p; p = p->next) {
        tg_role role = p->spec.role;
        tg_matrix values = p->tensor.value;
        if (p->spec.transient)
            continue;
        if (!device->host_visible) {
            TG_TRY(TG_RESERVE(copy.data, copy.capacity, tg_matrix_bytes(values), error));
            device->kernels.download(device, copy.data, values.data, tg_matrix_bytes(values));
            TG_TRY(tg_device_check(device, error));
            values.data = copy.data;
        }
        tg_dtype type = role == TG_VECTOR              ? TG_F32
                        : as_bytes && role != TG_DENSE ? TG_I8
                                                       : device->compute;
        TG_TRY(store(p, values, type, archive, error));
    }
done:
    free(copy.data);
    return status;
}

tg_status tg_store_weights(const tg_parameters *set, tg_archive *archive, tg_error *error) {
    return store_all(set, false, archive, error);
}

tg_status tg_store_weights_as_bytes(const tg_parameters *set, tg_archive *archive,
                                    tg_error *error) {
    return store_all(set, true, archive, error);
}
