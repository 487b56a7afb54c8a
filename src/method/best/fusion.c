#include "method/best/fusion.h"

#include <math.h>

#include "eval/newton.h"

enum { RETREATS = 20 };
_Static_assert((int)TG_MOST_PARTS <= (int)TG_MAX_WEIGHTS, "each part has a weight");

/* The prior's pull towards equal weights, which decides when there are few texts. */
static const double pull = 8;
/* By Akaike's criterion a weight must earn this much log likelihood. */
static const double price_of_a_part = 1;

typedef struct {
    const tg_opinion_pool *pool;
    unsigned members; /* a bit for each part */
} team;

/* Fills x with the members' logits for one text and class, and returns their weighted sum. */
static double read_cell(const team *t, size_t cell, const double weights[TG_MAX_WEIGHTS],
                        double x[TG_MAX_WEIGHTS]) {
    double sum = 0;
    for (size_t part = 0; part < TG_MAX_WEIGHTS; part++) {
        x[part] = t->members >> part & 1 ? t->pool->logits[part][cell] : 0;
        sum += weights[part] * x[part];
    }
    return sum;
}

/* The gradient is E[x] - x(label) and the curvature the covariance of x, both under the softmax. */
static void add_softmax(const team *t, size_t first, size_t label,
                        const double weights[TG_MAX_WEIGHTS], tg_objective *objective) {
    size_t end = first + t->pool->task->classes;
    double x[TG_MAX_WEIGHTS], mean[TG_MAX_WEIGHTS] = {0}, top = -INFINITY, total = 0;
    for (size_t cell = first; cell < end; cell++)
        top = fmax(top, read_cell(t, cell, weights, x));
    for (size_t cell = first; cell < end; cell++)
        total += exp(read_cell(t, cell, weights, x) - top);
    for (size_t cell = first; cell < end; cell++) {
        double p = exp(read_cell(t, cell, weights, x) - top) / total;
        tg_objective_add(objective, x, 0, p, p);
        for (size_t part = 0; part < TG_MAX_WEIGHTS; part++)
            mean[part] += p * x[part];
    }
    tg_objective_add(objective, mean, 0, 0, -1);
    double loss = log(total) + top - read_cell(t, first + label, weights, x);
    tg_objective_add(objective, x, loss, -1, 0);
}

static void add_sigmoids(const team *t, size_t first, const int32_t *labels, size_t label_count,
                         const double weights[TG_MAX_WEIGHTS], tg_objective *objective) {
    double x[TG_MAX_WEIGHTS];
    for (size_t c = 0; c < t->pool->task->classes; c++) {
        double u = read_cell(t, first + c, weights, x), p = 1 / (1 + exp(-u));
        tg_objective_add(objective, x, fmax(u, 0) + log1p(exp(-fabs(u))), p, p * (1 - p));
    }
    for (size_t k = 0; k < label_count; k++) {
        double u = read_cell(t, first + (size_t)labels[k], weights, x);
        tg_objective_add(objective, x, -u, -1, 0);
    }
}

static void log_loss(const void *context, const double weights[TG_MAX_WEIGHTS],
                     tg_objective *objective) {
    const team *t = context;
    const tg_task *task = t->pool->task;
    for (size_t i = 0; i < task->valid_count; i++) {
        size_t text = task->train_count + i, first = i * task->classes;
        const int32_t *labels = tg_list(&task->labels, text);
        if (task->multi_label)
            add_sigmoids(t, first, labels, tg_list_size(&task->labels, text), weights, objective);
        else
            add_softmax(t, first, (size_t)*labels, weights, objective);
    }
}

static tg_validation judge(const tg_opinion_pool *pool, const float *weights) {
    for (size_t cell = 0; cell < pool->task->valid_count * pool->task->classes; cell++) {
        pool->sum[cell] = 0;
        for (size_t part = 0; part < pool->parts; part++)
            pool->sum[cell] += weights[part] * pool->logits[part][cell];
    }
    return tg_judge_validation(pool->task, pool->sum);
}

/* A member whose weight would be negative leaves, unless it is the last. */
static tg_fusion fit_team(const tg_opinion_pool *pool, unsigned members) {
    for (;;) {
        double weights[TG_MAX_WEIGHTS] = {0};
        int count = __builtin_popcount(members);
        for (size_t part = 0; part < pool->parts; part++)
            weights[part] = (double)(members >> part & 1) / count;
        tg_minimize(log_loss, &(team){pool, members}, pull, weights);
        tg_fusion fusion = {0};
        unsigned leaving = 0;
        for (size_t part = 0; part < pool->parts; part++) {
            if (members >> part & 1 && weights[part] <= 0)
                leaving = 1U << part;
            fusion.weights[part] = members == leaving ? members >> part & 1 : (float)weights[part];
        }
        if (!leaving || members == leaving) {
            fusion.fused = judge(pool, fusion.weights);
            return fusion;
        }
        members &= ~leaving;
    }
}

static unsigned members_of(const tg_fusion *fusion) {
    unsigned members = 0;
    for (size_t part = 0; part < TG_MOST_PARTS; part++)
        members |= (unsigned)(fusion->weights[part] > 0) << part;
    return members;
}

/* Later parts cost more to run, so they are tried first. The first costs next to nothing. */
static tg_fusion drop_idle_parts(const tg_opinion_pool *pool, tg_fusion fusion) {
    for (size_t part = TG_MIN(pool->parts, (size_t)TG_MOST_PARTS); part-- > 1;) {
        unsigned others = (members_of(&fusion) | 1) & ~(1U << part);
        tg_fusion smaller = fit_team(pool, others);
        double earned = (smaller.fused.loss - fusion.fused.loss) * (double)pool->task->valid_count;
        if (earned < price_of_a_part && smaller.fused.accuracy >= fusion.fused.accuracy)
            fusion = smaller;
    }
    return fusion;
}

/* The likeliest weights are not always the most accurate. */
static tg_fusion retreat_to_first(const tg_opinion_pool *pool, tg_fusion fusion) {
    tg_fusion first = fit_team(pool, 1);
    for (int left = RETREATS; left > 0; left--) {
        if (!(fusion.fused.accuracy < first.fused.accuracy))
            return fusion;
        for (size_t part = 0; part < pool->parts; part++)
            fusion.weights[part] += (first.weights[part] - fusion.weights[part]) / (float)left;
        fusion.fused = judge(pool, fusion.weights);
    }
    return first;
}

tg_fusion tg_fuse(const tg_opinion_pool *pool) {
    tg_fusion fusion = fit_team(pool, (1U << pool->parts) - 1);
    if (pool->task->valid_count >= TG_FEWEST_TO_CHOOSE)
        fusion = drop_idle_parts(pool, fusion);
    fusion = retreat_to_first(pool, fusion);
    for (size_t part = 0; part < pool->parts; part++) {
        unsigned members = members_of(&fusion), others = members & ~(1U << part);
        fusion.without[part] =
            others && others != members ? fit_team(pool, others).fused : fusion.fused;
    }
    judge(pool, fusion.weights);
    return fusion;
}
