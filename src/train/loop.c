#include "train/loop.h"

#include <math.h>
#include <omp.h>

#include "base/monitor.h"
#include "nn/adam.h"

enum { PROGRESS_UNITS = 10000, MOST_REPORTED_EPOCHS = 20 };

typedef struct {
    const tg_course *course;
    tg_tape *tape;
    tg_parameters *set;
    tg_random random;
    size_t *order;
    size_t step, steps;
    double started;
} run;

double tg_rate_scale(const tg_course *course, double done) {
    if (done < course->warmup)
        return done / course->warmup;
    return course->decay ? fmax(0, (1 - done) / (1 - course->warmup)) : 1;
}

/* By steps or by the clock, whichever is further on. */
static double share_done(const run *r, double steps) {
    double seconds = r->course->seconds;
    return fmax(steps / (double)r->steps,
                seconds > 0 ? (omp_get_wtime() - r->started) / seconds : 0);
}

static bool finished(const run *r) {
    return share_done(r, (double)r->step) >= 1;
}

static tg_status run_epoch(run *r, double *mean_loss, tg_error *error) {
    const tg_course *course = r->course;
    double sum = 0;
    size_t seen = 0;
    tg_shuffle(&r->random, r->order, course->examples);
    do {
        size_t count = TG_MIN(course->batch_size, course->examples - seen);
        double loss, scale = tg_rate_scale(course, share_done(r, (double)r->step + 0.5));
        TG_CHECK(course->learn(course->context, r->order + seen, count, error));
        TG_CHECK(tg_adam_update(r->tape, r->set, (float)scale, course->clip, &loss, error));
        sum += loss * (double)count;
        seen += count;
        double done = fmin(1, share_done(r, (double)++r->step));
        TG_CHECK(tg_progress(course->monitor, course->stage, (uint64_t)(done * PROGRESS_UNITS),
                             PROGRESS_UNITS, error));
    } while (seen < course->examples && !finished(r));
    *mean_loss = sum / (double)seen;
    return TG_OK;
}

static tg_status run_epochs(run *r, tg_error *error) {
    const tg_course *course = r->course;
    size_t best_epoch = 0, epoch = 0, period = TG_CEIL_DIV(course->epochs, MOST_REPORTED_EPOCHS);
    double best = -INFINITY;
    do {
        double loss;
        tg_validation latest = {0};
        epoch++;
        TG_CHECK(run_epoch(r, &loss, error));
        if (course->validate)
            TG_CHECK(course->validate(course->context, &latest, error));
        if (course->validate && epoch % period == 0)
            tg_note(course->monitor,
                    "epoch %zu of %zu: loss %.4f; validation loss %.4f, accuracy %.2f%%", epoch,
                    course->epochs, loss, latest.loss, 100 * latest.accuracy);
        if (latest.accuracy >= best || course->keep_latest) {
            best = latest.accuracy;
            best_epoch = epoch;
            if (course->keep)
                TG_CHECK(course->keep(course->context, error));
        }
    } while (!finished(r) && (!course->patience || epoch - best_epoch < course->patience));
    if (r->step < r->steps && finished(r) && course->keep)
        tg_note(course->monitor, "the time ran out after %zu of %zu steps", r->step, r->steps);
    if (best_epoch < epoch)
        tg_note(course->monitor, "keeping epoch %zu of the %zu run", best_epoch, epoch);
    return TG_OK;
}

tg_status tg_run_course(const tg_course *course, tg_tape *tape, tg_parameters *set,
                        tg_error *error) {
    run r = {course,
             tape,
             set,
             course->random,
             .started = omp_get_wtime(),
             .steps = course->epochs * TG_CEIL_DIV(course->examples, course->batch_size)};
    TG_CHECK(tg_progress(course->monitor, course->stage, 0, PROGRESS_UNITS, error));
    TG_CHECK(TG_NEW(r.order, course->examples, error));
    for (size_t i = 0; i < course->examples; i++)
        r.order[i] = i;
    tg_status status = run_epochs(&r, error);
    free(r.order);
    return status;
}
