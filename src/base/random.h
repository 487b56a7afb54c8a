/* Seeded random numbers (SplitMix64). Work that is split over threads takes one stream per item,
 * so that results do not depend on the thread count. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} tg_random;

static inline uint64_t tg_random_next(tg_random *random) {
    uint64_t z = random->state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* The generator numbered `stream` under `seed`. */
static inline tg_random tg_random_stream(uint64_t seed, uint64_t stream) {
    tg_random mixer = {seed};
    mixer.state = tg_random_next(&mixer) ^ stream;
    return (tg_random){tg_random_next(&mixer)};
}

/* Uniform in [0, 1). */
static inline double tg_random_uniform(tg_random *random) {
    return (double)(tg_random_next(random) >> 11) * 0x1p-53;
}

/* Uniform in [0, bound). */
static inline size_t tg_random_below(tg_random *random, size_t bound) {
    return (size_t)(((__uint128_t)tg_random_next(random) * bound) >> 64);
}

double tg_random_normal(tg_random *random);
/* Beta(shape, shape), for a shape up to about 4. */
double tg_random_beta(tg_random *random, double shape);
void tg_shuffle(tg_random *random, size_t *items, size_t count);
