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
    tg_position at;
    size_t epoch_steps, steps;
    double started;
    tg_random random;
    size_t *order;
    size_t shuffles; /* of `order` so far: one for each epoch */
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

static size_t epochs_begun(const run *r) {
    return TG_CEIL_DIV(r->at.step, r->epoch_steps);
}

static tg_status take_step(run *r, tg_error *error) {
    const tg_course *course = r->course;
    for (; r->shuffles <= r->at.step / r->epoch_steps; r->shuffles++)
        tg_shuffle(&r->random, r->order, course->examples);
    size_t first = r->at.step % r->epoch_steps * course->batch_size;
    size_t count = TG_MIN(course->batch_size, course->examples - first);
    double loss, scale = tg_rate_scale(course, share_done(r, (double)r->at.step + 0.5));
    TG_CHECK(course->learn(course->context, r->order + first, count, error));
    TG_CHECK(tg_adam_update(r->tape, r->set, (float)scale, course->clip, &loss, error));
    r->at.loss = (r->at.loss * (double)first + loss * (double)count) / (double)(first + count);
    r->at.step++;
    return TG_OK;
}

static tg_status close_epoch(run *r, tg_error *error) {
    const tg_course *course = r->course;
    size_t epoch = epochs_begun(r), period = TG_CEIL_DIV(course->epochs, MOST_REPORTED_EPOCHS);
    tg_validation latest = {0};
    if (course->validate)
        TG_CHECK(course->validate(course->context, &latest, error));
    if (course->validate && epoch % period == 0)
        tg_note(course->monitor,
                "epoch %zu of %zu: loss %.4f; validation loss %.4f, accuracy %.2f%%", epoch,
                course->epochs, r->at.loss, latest.loss, 100 * latest.accuracy);
    if (r->at.best_epoch && latest.accuracy < r->at.best_accuracy && !course->keep_latest)
        return TG_OK;
    r->at.best_accuracy = latest.accuracy;
    r->at.best_epoch = epoch;
    return course->keep ? course->keep(course->context, error) : TG_OK;
}

static bool out_of_patience(const run *r) {
    size_t patience = r->course->patience;
    return patience && r->at.step / r->epoch_steps >= r->at.best_epoch + patience;
}

static tg_status run_steps(run *r, tg_error *error) {
    const tg_course *course = r->course;
    for (;;) {
        TG_CHECK(take_step(r, error));
        double done = fmin(1, share_done(r, (double)r->at.step));
        tg_status going = tg_progress(course->monitor, course->stage,
                                      (uint64_t)(done * PROGRESS_UNITS), PROGRESS_UNITS, error);
        if (!course->keep_partial)
            TG_CHECK(going);
        bool closes = done == 1 || r->at.step % r->epoch_steps == 0;
        if (closes)
            TG_CHECK(close_epoch(r, error));
        if (done == 1 && r->at.step < r->steps && course->keep)
            tg_note(course->monitor, "the time ran out after %zu of %zu steps", r->at.step,
                    r->steps);
        if (done == 1 || out_of_patience(r))
            return TG_OK;
        r->at.seconds = omp_get_wtime() - r->started;
        if (course->pause)
            course->pause(course->context, &r->at, going != TG_OK);
        if (going != TG_OK) {
            tg_note(course->monitor, "stopped after %zu of %zu steps", r->at.step, r->steps);
            return closes ? TG_OK : close_epoch(r, error);
        }
    }
}

tg_status tg_run_course(const tg_course *course, tg_tape *tape, tg_parameters *set,
                        tg_error *error) {
    size_t epoch_steps = TG_CEIL_DIV(course->examples, course->batch_size);
    run r = {course,
             tape,
             set,
             course->from,
             epoch_steps,
             course->epochs * epoch_steps,
             omp_get_wtime() - course->from.seconds,
             course->random};
    if (r.at.step >= r.steps || r.at.best_epoch > epochs_begun(&r))
        return tg_fail(error, TG_ERROR_FORMAT, "the checkpoint is damaged; leave out --resume");
    TG_CHECK(tg_progress(course->monitor, course->stage, 0, PROGRESS_UNITS, error));
    TG_CHECK(TG_NEW(r.order, course->examples, error));
    for (size_t i = 0; i < course->examples; i++)
        r.order[i] = i;
    tg_status status = run_steps(&r, error);
    if (status == TG_OK && r.at.best_epoch < epochs_begun(&r))
        tg_note(course->monitor, "keeping epoch %zu of the %zu run", r.at.best_epoch,
                epochs_begun(&r));
    free(r.order);
    return status;
}
