/* Maps of vectors: which to show, and where. */
#include <math.h>

#include "base/random.h"
#include "eval/projection/tsne.h"

/* The search for neighbours compares every pair. The setting map_points has the same limit. */
enum { MOST_POINTS = 100000 };

/* Takes each in turn with chance (still wanted) / (still to come). */
size_t tg_map_sample(size_t count, const tg_options *options, size_t *chosen) {
    tg_options settings = tg_options_or_defaults(options);
    tg_random random = {(uint64_t)settings.seed};
    size_t taken = 0;
    for (size_t i = 0; i < count; i++)
        if (tg_random_below(&random, count - i) < (size_t)settings.map_points - taken)
            chosen[taken++] = i;
    return taken;
}

tg_status tg_map_vectors(const float *vectors, size_t count, size_t width,
                         const tg_options *options, const tg_monitor *monitor, tg_point *points,
                         tg_error *error) {
    if (count > MOST_POINTS)
        return tg_fail(error, TG_ERROR_ARGUMENT,
                       "a map takes at most %d vectors, not %zu; choose some with tg_map_sample",
                       MOST_POINTS, count);
    for (size_t i = 0; i < count * width; i++)
        if (!isfinite(vectors[i]))
            return tg_fail(error, TG_ERROR_ARGUMENT, "vector %zu is not finite", i / width + 1);
    tg_options settings = tg_options_or_defaults(options);
    return tg_tsne(vectors, count, width, &settings, monitor, points, error);
}
