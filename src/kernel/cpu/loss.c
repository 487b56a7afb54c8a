/* The losses. They see one number per text and class, too few to repay vectorising. */
#include <math.h>

#include "kernel/cpu/device.h"

/* Keeps log p and 1 / p finite when a softmax underflows. */
static const double tiny = 1e-30;

void tg_cpu_cross_entropy(tg_device *device, tg_loss loss, tg_matrix d_p, tg_matrix p,
                          tg_matrix target) {
    (void)device;
    double sum = 0;
    for (size_t i = 0; i < tg_matrix_count(p); i++) {
        double yes = ((const float *)p.data)[i], wanted = ((const float *)target.data)[i],
               slope = 0;
        if (wanted > 0) {
            sum -= wanted * log(yes + tiny);
            slope -= wanted / (yes + tiny);
        }
        if (loss.independent && wanted < 1) {
            sum -= (1 - wanted) * log(1 - yes + tiny);
            slope += (1 - wanted) / (1 - yes + tiny);
        }
        ((float *)d_p.data)[i] = (float)(loss.weight * slope);
    }
    *loss.total += (float)(loss.weight * sum);
}

/* One outcome's term. Its slopes are log(p / m) / 2 and log(q / m) / 2. */
static double divergence(double p, double q, double slopes[2]) {
    double mean = (p + q) / 2 + tiny;
    slopes[0] = log((p + tiny) / mean) / 2;
    slopes[1] = log((q + tiny) / mean) / 2;
    return p * slopes[0] + q * slopes[1];
}

void tg_cpu_jensen_shannon(tg_device *device, tg_loss loss, tg_matrix d_p, tg_matrix d_q,
                           tg_matrix p, tg_matrix q) {
    (void)device;
    double sum = 0;
    for (size_t i = 0; i < tg_matrix_count(p); i++) {
        double first = ((const float *)p.data)[i], second = ((const float *)q.data)[i];
        double yes[2], no[2] = {0, 0};
        sum += divergence(first, second, yes);
        if (loss.independent)
            sum += divergence(1 - first, 1 - second, no);
        ((float *)d_p.data)[i] = (float)(loss.weight * (yes[0] - no[0]));
        ((float *)d_q.data)[i] = (float)(loss.weight * (yes[1] - no[1]));
    }
    *loss.total += (float)(loss.weight * sum);
}
