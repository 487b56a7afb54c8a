#include "nn/parameters.h"

#include <stdarg.h>
#include <stdio.h>

struct tg_holding {
    tg_matrix matrix;
    struct tg_holding *older;
};

static void *allocate(tg_parameters *set, size_t count, size_t item_size) {
    void *memory =
        tg_device_ok(set->device) ? tg_arena_allocate(&set->host, count, item_size) : NULL;
    if (!memory)
        tg_device_fail(set->device, TG_ERROR_MEMORY, "out of memory");
    return memory;
}

tg_matrix tg_parameters_hold(tg_parameters *set, size_t rows, size_t cols, tg_dtype type) {
    tg_matrix matrix = {NULL, rows, cols, type};
    struct tg_holding *holding = allocate(set, 1, sizeof *holding);
    if (!holding)
        return matrix;
    matrix.data = set->device->kernels.allocate(set->device, tg_matrix_bytes(matrix));
    *holding = (struct tg_holding){matrix, set->holdings};
    set->holdings = holding;
    return matrix;
}

tg_matrix tg_parameters_copy(tg_parameters *set, tg_matrix host, tg_dtype type) {
    tg_device *device = set->device;
    tg_matrix copy = tg_parameters_hold(set, host.rows, host.cols, type), staged = host;
    size_t bytes = tg_matrix_bytes(host);
    if (!copy.data)
        return copy;
    if (!device->host_visible && (staged.data = device->kernels.allocate(device, bytes)))
        device->kernels.upload(device, staged.data, host.data, bytes);
    if (staged.data)
        device->kernels.blend(device, copy, 1, staged, 0, (tg_matrix){0});
    if (!device->host_visible)
        device->kernels.release(device, staged.data, bytes);
    return copy;
}

static tg_dtype value_type(const tg_parameters *set, tg_role role) {
    return role == TG_VECTOR ? TG_F32 : set->device->compute;
}

static void freeze(tg_parameters *set, tg_parameter *p, tg_matrix stored) {
    tg_role role = p->spec.role;
    tg_dtype type = role == TG_TABLE || role == TG_STATE ? stored.type : value_type(set, role);
    bool in_place = set->device->host_visible && type == stored.type;
    p->tensor.value = in_place ? stored : tg_parameters_copy(set, stored, type);
}

static void make_trainable(tg_parameters *set, tg_parameter *p, tg_matrix stored) {
    size_t rows = stored.rows, cols = stored.cols;
    tg_dtype type = value_type(set, p->spec.role);
    p->master = tg_parameters_copy(set, stored, TG_F32);
    p->tensor.value = type == TG_F32 ? p->master : tg_parameters_copy(set, stored, type);
    p->tensor.gradient = tg_parameters_hold(set, rows, cols, TG_F32);
    p->tensor.wants_gradient = true;
    /* The first moment moves by a tenth at each step, which bf16 follows; the second does not. */
    p->first = tg_parameters_hold(set, rows, cols, type);
    p->second = tg_parameters_hold(set, rows, cols, TG_F32);
    if (p->spec.role == TG_TABLE) {
        p->touched.marked = allocate(set, rows, sizeof *p->touched.marked);
        p->touched.rows = allocate(set, rows, sizeof *p->touched.rows);
        p->tensor.touched = &p->touched;
    }
}

static void start_at_random(tg_parameters *set, tg_parameter *p) {
    size_t count = p->spec.rows * p->spec.cols;
    float *values;
    if (TG_NEW(values, count, &set->device->error) != TG_OK)
        return;
    for (size_t i = 0; i < count; i++)
        values[i] =
            p->spec.centre + p->spec.spread * (float)(2 * tg_random_uniform(&set->random) - 1);
    make_trainable(set, p, (tg_matrix){values, p->spec.rows, p->spec.cols, TG_F32});
    free(values);
}

tg_tensor *tg_declare(tg_parameters *set, tg_parameter_spec spec, const char *name_format, ...) {
    tg_parameter *p = allocate(set, 1, sizeof *p);
    if (!p)
        return &set->empty;
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(p->name, sizeof p->name, name_format, arguments);
    va_end(arguments);
    p->spec = spec;

    tg_matrix stored = set->lookup ? set->lookup(set->source, p->name) : (tg_matrix){0};
    if (set->trainable && spec.role == TG_STATE)
        p->tensor.value = tg_parameters_hold(set, spec.rows, spec.cols, set->device->compute);
    else if (set->trainable && !stored.data)
        start_at_random(set, p);
    else if (!stored.data || stored.rows != spec.rows || stored.cols != spec.cols)
        tg_device_fail(set->device, TG_ERROR_FORMAT,
                       "there is no %zu x %zu array of weights '%s'; train the model again",
                       spec.rows, spec.cols, p->name);
    else if (set->trainable)
        make_trainable(set, p, stored);
    else
        freeze(set, p, stored);
    if (!tg_device_ok(set->device))
        return &set->empty;
    *(set->last ? &set->last->next : &set->first) = p;
    set->last = p;
    return &p->tensor;
}

void tg_parameters_free(tg_parameters *set) {
    for (struct tg_holding *holding = set->holdings; holding; holding = holding->older)
        set->device->kernels.release(set->device, holding->matrix.data,
                                     tg_matrix_bytes(holding->matrix));
    tg_arena_free(&set->host);
    *set = (tg_parameters){0};
}
