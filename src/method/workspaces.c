#include "method/workspaces.h"

#include "kernel/cuda.h"

struct tg_workspace {
    tg_tape tape; /* first, so that a tape leads back to its workspace */
    struct tg_workspace *next;
};

tg_isa tg_precision_ceiling(const tg_options *options) {
    return tg_is(options->precision, "f32") ? TG_ISA_AVX512 : TG_ISA_AVX512_BF16;
}

static tg_status open_device(bool cuda, tg_isa ceiling, int threads, tg_device **out,
                             tg_error *error) {
    if (cuda)
        return tg_cuda_open(ceiling == TG_ISA_AVX512_BF16 ? TG_BF16 : TG_F32, threads, out, error);
    return tg_cpu_open(ceiling, threads, out, error);
}

tg_status tg_open_device(const tg_options *options, int threads, tg_device **out, tg_error *error) {
    return open_device(tg_wants_cuda(options), tg_precision_ceiling(options), threads, out, error);
}

void tg_workspaces_init(tg_workspaces *workspaces) {
    *workspaces = (tg_workspaces){0};
    pthread_mutex_init(&workspaces->lock, NULL);
}

void tg_workspaces_free(tg_workspaces *workspaces) {
    while (workspaces->idle) {
        struct tg_workspace *w = workspaces->idle;
        workspaces->idle = w->next;
        tg_tape_free(&w->tape);
        tg_device_close(w->tape.device);
        free(w);
    }
    pthread_mutex_destroy(&workspaces->lock);
}

tg_status tg_borrow_tape(tg_workspaces *workspaces, int threads, tg_tape **out, tg_error *error) {
    pthread_mutex_lock(&workspaces->lock);
    struct tg_workspace *w = workspaces->idle;
    if (w)
        workspaces->idle = w->next;
    pthread_mutex_unlock(&workspaces->lock);
    if (!w) {
        TG_CHECK(TG_NEW(w, 1, error));
        tg_status status =
            open_device(workspaces->cuda, workspaces->ceiling, 1, &w->tape.device, error);
        if (status != TG_OK) {
            free(w);
            return status;
        }
    }
    w->tape.device->threads = threads;
    *out = &w->tape;
    return TG_OK;
}

void tg_return_tape(tg_workspaces *workspaces, tg_tape *tape) {
    struct tg_workspace *w = (struct tg_workspace *)tape;
    pthread_mutex_lock(&workspaces->lock);
    w->next = workspaces->idle;
    workspaces->idle = w;
    pthread_mutex_unlock(&workspaces->lock);
}
