/* Gradient descent with momentum and a gain for each coordinate. It starts from the two leading
 * components, with P exaggerated so that clusters form, at a rate of count / exaggeration. */
#include "eval/projection/tsne.h"

#include <math.h>

#include "base/memory.h"
#include "base/monitor.h"
#include "base/random.h"
#include "base/threads.h"
#include "base/vectorized.h"
#include "eval/projection/affinities.h"

enum {
    EARLY_STEPS = 250,
    STEPS = 750,
    STEPS_PER_ARRANGEMENT = 5,
    POINTS_PER_THREAD = 1000 /* with fewer, a step is too short to share */
};

static const float EARLY_EXAGGERATION = 12, ANGLE = 0.5F, MOMENTUM = 0.8F;
static const float FIRST_SPREAD = 1e-4F, JITTER = 0.01F; /* so that equal vectors can part */
static const float GAIN_RISE = 0.2F, GAIN_FALL = 0.8F, LEAST_GAIN = 0.01F, LONGEST_MOVE = 5;

/* The sum over j of P w (y_i - y_j). */
TG_VECTORIZED static tg_point attraction(const tg_csr *affinities, const tg_point *points,
                                         size_t i) {
    const int32_t *neighbors = affinities->column + affinities->start[i];
    const float *p = affinities->value + affinities->start[i];
    size_t count = tg_csr_row_size(affinities, i);
    float x = 0, y = 0;
#pragma omp simd reduction(+ : x, y)
    for (size_t n = 0; n < count; n++) {
        float dx = points[i].x - points[neighbors[n]].x, dy = points[i].y - points[neighbors[n]].y;
        float pull = p[n] / (1 + dx * dx + dy * dy);
        x += pull * dx;
        y += pull * dy;
    }
    return (tg_point){x, y};
}

void tg_tsne_gradient(const tg_csr *affinities, float exaggeration, tg_point_tree *tree,
                      float angle, const tg_point *points, int threads, tg_point *gradient) {
    double sum = tg_repel(tree, points, angle, threads, gradient);
    float scale = sum > 0 ? (float)(1 / sum) : 0;
#pragma omp parallel for num_threads(threads)
    for (size_t i = 0; i < affinities->rows; i++) {
        tg_point pull = attraction(affinities, points, i);
        gradient[i] = (tg_point){exaggeration * pull.x - scale * gradient[i].x,
                                 exaggeration * pull.y - scale * gradient[i].y};
    }
}

static void place_first(const tg_components *components, size_t count, tg_random random,
                        tg_point *points) {
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (double)components[i].at[0] * components[i].at[0];
    double scale = squares > 0 ? sqrt((double)count / squares) : 0;
    for (size_t i = 0; i < count; i++) {
        double x = scale * components[i].at[0] + JITTER * tg_random_normal(&random);
        double y = scale * components[i].at[1] + JITTER * tg_random_normal(&random);
        points[i] = (tg_point){FIRST_SPREAD * (float)x, FIRST_SPREAD * (float)y};
    }
}

/* Of one coordinate. */
typedef struct {
    float velocity, gain;
} motion;

/* The gain rises for as long as the coordinate keeps moving downhill. */
static float next_move(motion *m, float rate, float slope) {
    m->gain = m->velocity * slope < 0 ? m->gain + GAIN_RISE : m->gain * GAIN_FALL + LEAST_GAIN;
    float move = MOMENTUM * m->velocity - rate * m->gain * slope;
    return m->velocity = TG_MAX(-LONGEST_MOVE, TG_MIN(move, LONGEST_MOVE));
}

static tg_status descend(const tg_csr *affinities, int threads, const tg_monitor *monitor,
                         tg_point *points, tg_error *error) {
    tg_status status;
    size_t count = affinities->rows;
    tg_point_tree tree = {0};
    tg_point *gradient = NULL;
    motion *motions = NULL; /* [count, 2] */
    TG_TRY(tg_point_tree_new(count, &tree, error));
    TG_TRY(TG_NEW(gradient, count, error));
    TG_TRY(TG_NEW(motions, 2 * count, error));
    for (size_t step = 0; step < STEPS; step++) {
        TG_TRY(tg_progress(monitor, "mapping", step, STEPS, error));
        if (step == 0 || step == EARLY_STEPS)
            for (size_t i = 0; i < 2 * count; i++)
                motions[i] = (motion){0, 1};
        if (step % STEPS_PER_ARRANGEMENT == 0)
            tg_point_tree_arrange(&tree, points);
        float exaggeration = step < EARLY_STEPS ? EARLY_EXAGGERATION : 1;
        float rate = (float)count / exaggeration;
        tg_tsne_gradient(affinities, exaggeration, &tree, ANGLE, points, threads, gradient);
        for (size_t i = 0; i < count; i++) {
            points[i].x += next_move(&motions[2 * i], rate, gradient[i].x);
            points[i].y += next_move(&motions[2 * i + 1], rate, gradient[i].y);
        }
    }
done:
    tg_point_tree_free(&tree);
    free(gradient);
    free(motions);
    return status;
}

tg_status tg_tsne(const float *vectors, size_t count, size_t width, const tg_options *options,
                  const tg_monitor *monitor, tg_point *points, tg_error *error) {
    if (count < 2) {
        memset(points, 0, count * sizeof *points);
        return TG_OK;
    }
    int threads = tg_thread_count((int)options->threads);
    threads = TG_MIN(threads, (int)TG_CEIL_DIV(count, POINTS_PER_THREAD));
    uint64_t seed = (uint64_t)options->seed;
    tg_status status;
    tg_components *components;
    tg_csr affinities = {0};
    TG_TRY(TG_NEW(components, count, error));
    TG_TRY(tg_principal_components(vectors, count, width, seed, threads, components, error));
    TG_TRY(tg_affinities(components, count, options->perplexity, threads, &affinities, error));
    place_first(components, count, tg_random_stream(seed, 0), points);
    TG_TRY(descend(&affinities, threads, monitor, points, error));
done:
    free(components);
    tg_csr_free(&affinities);
    return status;
}
