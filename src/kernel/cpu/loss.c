/* The losses. They see one number per text and class, too few to repay vectorising. */
#include "kernel/cpu/device.h"
#include "kernel/loss_terms.h"

void tg_cpu_cross_entropy(tg_device *device, tg_loss loss, tg_matrix d_p, tg_matrix p,
                          tg_matrix target) {
    (void)device;
    double sum = 0;
    for (size_t i = 0; i < tg_matrix_count(p); i++) {
        tg_loss_term term = tg_cross_entropy_term(
            ((const float *)p.data)[i], ((const float *)target.data)[i], loss.independent);
        sum += term.value;
        ((float *)d_p.data)[i] = (float)(loss.weight * term.d_p);
    }
    *loss.total += (float)(loss.weight * sum);
}

void tg_cpu_jensen_shannon(tg_device *device, tg_loss loss, tg_matrix d_p, tg_matrix d_q,
                           tg_matrix p, tg_matrix q) {
    (void)device;
    double sum = 0;
    for (size_t i = 0; i < tg_matrix_count(p); i++) {
        tg_loss_term term = tg_jensen_shannon_term(((const float *)p.data)[i],
                                                   ((const float *)q.data)[i], loss.independent);
        sum += term.value;
        ((float *)d_p.data)[i] = (float)(loss.weight * term.d_p);
        ((float *)d_q.data)[i] = (float)(loss.weight * term.d_q);
    }
    *loss.total += (float)(loss.weight * sum);
}
