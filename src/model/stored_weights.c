#include "model/stored_weights.h"

tg_matrix tg_stored_weights(const void *archive, const char *name) {
    const tg_array *array = tg_archive_find(archive, name);
    if (!array || array->rank != 2 || (array->type != TG_F32 && array->type != TG_BF16))
        return (tg_matrix){0};
    return (tg_matrix){(void *)array->data, array->shape[0], array->shape[1], array->type};
}

tg_status tg_store_weights(tg_parameters *set, tg_archive *archive, tg_error *error) {
    for (tg_parameter *p = set->first; p; p = p->next) {
        tg_matrix value = p->tensor.value;
        if (p->spec.transient)
            continue;
        if (!p->saved)
            TG_CHECK(tg_archive_add(archive, p->name, value.type, value.rows, value.cols, &p->saved,
                                    error));
        set->device->kernels.download(set->device, p->saved, value.data, tg_matrix_bytes(value));
    }
    return tg_device_check(set->device, error);
}
