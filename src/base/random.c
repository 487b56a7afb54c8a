#include "base/random.h"

#include <math.h>

/* Box-Muller. */
double tg_random_normal(tg_random *random) {
    double radius = sqrt(-2 * log(1 - tg_random_uniform(random)));
    return radius * cos(2 * M_PI * tg_random_uniform(random));
}

/* Johnk's rejection method. */
double tg_random_beta(tg_random *random, double shape) {
    for (;;) {
        double x = pow(tg_random_uniform(random), 1 / shape);
        double y = pow(tg_random_uniform(random), 1 / shape);
        if (x + y <= 1 && x + y > 0)
            return x / (x + y);
    }
}

void tg_shuffle(tg_random *random, size_t *items, size_t count) {
    for (; count > 1; count--) {
        size_t other = tg_random_below(random, count), item = items[other];
        items[other] = items[count - 1];
        items[count - 1] = item;
    }
}
