#include "nn/parameters.h"

#include <stdarg.h>
#include <stdio.h>

static void *allocate(tg_parameters *set, size_t count, size_t item_size) {
    void *memory =
        tg_device_ok(set->device) ? tg_arena_allocate(&set->host, count, item_size) : NULL;
    if (!memory)
        tg_device_fail(set->device, TG_ERROR_MEMORY, "out of memory");
    return memory;
}

/* Nothing returns to this pool, so what it gives is as the device allocated it: zeroed. */
static void *hold(tg_parameters *set, size_t bytes) {
    return tg_device_ok(set->device) ? tg_pool_take(&set->memory, set->device, bytes) : NULL;
}

tg_matrix tg_parameters_hold(tg_parameters *set, size_t rows, size_t cols, tg_dtype type) {
    return (tg_matrix){hold(set, rows * cols * tg_dtype_size(type)), rows, cols, type};
}

tg_matrix tg_parameters_copy(tg_parameters *set, tg_matrix host, tg_dtype type) {
    tg_device *device = set->device;
    tg_matrix copy = tg_parameters_hold(set, host.rows, host.cols, type), staged = host;
    size_t bytes = tg_matrix_bytes(host);
    if (!copy.data)
        return copy;
    if (type == host.type) {
        device->kernels.upload(device, copy.data, host.data, bytes);
        return copy;
    }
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

static void pack(tg_parameters *set, tg_parameter *p, tg_stored stored) {
    const tg_kernels *kernels = &set->device->kernels;
    size_t rows = p->spec.rows, cols = p->spec.cols;
    p->tensor.value = (tg_matrix){hold(set, kernels->packed_size(rows, cols)), rows, cols, TG_I8};
    p->tensor.integer = true;
    p->tensor.balance = stored.balance;
    if (p->tensor.value.data)
        kernels->pack_weights(set->device, p->tensor.value.data, stored.values, stored.scales);
}

static void round_and_pack(tg_parameters *set, tg_parameter *p, tg_matrix floats) {
    float *scales; /* and then the bytes */
    if (TG_NEW(scales, floats.rows + tg_matrix_count(floats) / 4 + 1, &set->device->error) != TG_OK)
        return;
    tg_stored rounded = {{scales + floats.rows, floats.rows, floats.cols, TG_I8}, scales};
    tg_round_to_bytes(rounded, floats, true);
    pack(set, p, rounded);
    free(scales);
}

/* For a device without integer products. */
static void widen(tg_parameters *set, tg_parameter *p, tg_stored stored) {
    size_t rows = p->spec.rows, cols = p->spec.cols;
    float *values;
    if (TG_NEW(values, rows * cols, &set->device->error) != TG_OK)
        return;
    tg_widen_bytes(values, stored);
    p->tensor.value = tg_parameters_copy(set, (tg_matrix){values, rows, cols, TG_F32},
                                         value_type(set, p->spec.role));
    free(values);
}

static void freeze(tg_parameters *set, tg_parameter *p, tg_stored stored) {
    tg_role role = p->spec.role;
    tg_matrix values = stored.values;
    bool can_pack = role == TG_BULK && set->device->kernels.integer_product;
    bool looked_up = role == TG_TABLE || role == TG_STATE;
    if (stored.scales && !looked_up) {
        (can_pack ? pack : widen)(set, p, stored);
    } else if (can_pack && set->integer) {
        round_and_pack(set, p, values);
    } else {
        tg_dtype type = looked_up ? values.type : value_type(set, role);
        bool in_place = set->device->host_visible && type == values.type;
        p->tensor.value = in_place ? values : tg_parameters_copy(set, values, type);
        p->tensor.scales = stored.scales;
    }
}

static void make_trainable(tg_parameters *set, tg_parameter *p, tg_matrix stored) {
    size_t rows = stored.rows, cols = stored.cols;
    tg_dtype type = value_type(set, p->spec.role);
    bool rounds = set->integer && set->device->kernels.integer_product;
    p->tensor.integer = rounds && p->spec.role == TG_BULK;
    /* Integer products round the weights themselves, and what they give needs no more than bf16. */
    bool reads_master = type == TG_F32 || p->tensor.integer || (rounds && p->spec.role == TG_TABLE);
    p->master = tg_parameters_copy(set, stored, TG_F32);
    p->tensor.value = reads_master ? p->master : tg_parameters_copy(set, stored, type);
    p->tensor.gradient = tg_parameters_hold(set, rows, cols, p->tensor.integer ? type : TG_F32);
    p->tensor.wants_gradient = true;
    /* The first moment moves by a tenth at each step, which bf16 follows; the second does not. */
    p->first = tg_parameters_hold(set, rows, cols, type);
    p->second = tg_parameters_hold(set, rows, cols, TG_F32);
    if (set->integer && p->spec.role == TG_BULK) {
        p->tensor.balance = allocate(set, cols, sizeof *p->tensor.balance);
        p->tensor.balance_due = true;
    }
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

    tg_stored found = set->lookup ? set->lookup(set->source, p->name) : (tg_stored){0};
    tg_matrix stored = found.values;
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
        freeze(set, p, found);
    if (!tg_device_ok(set->device))
        return &set->empty;
    *(set->last ? &set->last->next : &set->first) = p;
    set->last = p;
    return &p->tensor;
}

void tg_parameters_free(tg_parameters *set) {
    tg_pool_free(&set->memory, set->device);
    tg_arena_free(&set->host);
    *set = (tg_parameters){0};
}
