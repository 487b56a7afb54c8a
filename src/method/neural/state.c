#include "method/neural/state.h"

#include <stdio.h>

enum { NAME_BYTES = 96 };

static void carry_matrix(tg_carrier *carrier, tg_device *device, const char *name,
                         tg_matrix matrix) {
    size_t bytes = matrix.data ? tg_matrix_bytes(matrix) : 0;
    tg_error *failure = &carrier->failure;
    const tg_array *saved;
    void *copy;
    if (device->host_visible || failure->status || !bytes)
        tg_carry(carrier, name, matrix.data, bytes);
    else if (carrier->restoring) {
        if (tg_archive_require(carrier->archive, name, TG_U8, 1, bytes, &saved, failure) == TG_OK)
            device->kernels.upload(device, matrix.data, saved->data, bytes);
    } else if (tg_archive_add(carrier->archive, name, TG_U8, 1, bytes, &copy, failure) == TG_OK)
        device->kernels.download(device, copy, matrix.data, bytes);
}

static const char *name_part(const tg_parameter *p, const char *part, char name[NAME_BYTES]) {
    snprintf(name, NAME_BYTES, "%s.%s", p->name, part);
    return name;
}

/* Between steps there are no gradients. */
static void carry_parameter(tg_carrier *carrier, tg_device *device, tg_parameter *p) {
    char name[NAME_BYTES];
    tg_tensor *tensor = &p->tensor;
    carry_matrix(carrier, device, p->name, tensor->value);
    if (p->master.data != tensor->value.data)
        carry_matrix(carrier, device, name_part(p, "master", name), p->master);
    carry_matrix(carrier, device, name_part(p, "first", name), p->first);
    carry_matrix(carrier, device, name_part(p, "second", name), p->second);
    tg_carry(carrier, name_part(p, "steps", name), &p->steps, sizeof p->steps);
    if (tensor->balance)
        tg_carry(carrier, name_part(p, "balance", name), tensor->balance,
                 tensor->value.cols * sizeof *tensor->balance);
    tensor->balance_due = false;
}

void tg_carry_trainer(tg_carrier *carrier, tg_trainer *trainer) {
    tg_device *device = trainer->tape.device;
    for (tg_parameter *p = trainer->network.parameters.first; p; p = p->next)
        carry_parameter(carrier, device, p);
    carry_matrix(carrier, device, "bank", trainer->bank);
    tg_carry(carrier, "random", &trainer->random, sizeof trainer->random);
    tg_carry(carrier, "dropout", &trainer->tape.random, sizeof trainer->tape.random);
    tg_carry(carrier, "stale_steps", &trainer->stale_steps, sizeof trainer->stale_steps);
    if (!carrier->failure.status)
        carrier->failure.status = tg_device_check(device, &carrier->failure);
}
