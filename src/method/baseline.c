#include "method/baseline.h"

#include <math.h>

#include "base/monitor.h"
#include "method/supervision.h"

/* Of --time. */
static const double time_share = 0.03;

static void warn_if_beaten(const tg_task *task, const float *logits, const float *baseline) {
    double ours = tg_judge_validation(task, logits).accuracy;
    double theirs = tg_judge_validation(task, baseline).accuracy;
    double standard_error = sqrt(ours * (1 - ours) / (double)task->valid_count);
    if (theirs > ours + standard_error)
        tg_note(task->monitor,
                "warning: --method fast scores %.1f%% on the validation texts, and this model "
                "%.1f%%; use fast or best, or train for longer",
                100 * theirs, 100 * ours);
}

void tg_compare_with_fast(const tg_task *task, const float *logits) {
    const tg_monitor *monitor = task->monitor;
    if (task->valid_count < TG_FEWEST_TO_CHOOSE || !monitor || !monitor->note)
        return;
    tg_options options;
    tg_options_init(&options);
    options.time = time_share * task->options->time;
    tg_task plain = *task;
    plain.valid_given = true;
    plain.unlabeled_count = 0;
    plain.monitor = &(tg_monitor){NULL, monitor->progress, monitor->context};

    tg_error ignored;
    tg_archive *archive = NULL;
    tg_held_out held_out = {0};
    if (tg_archive_new("the baseline", &archive, &ignored) == TG_OK &&
        tg_fit_method(&plain, "fast", &options, archive, &held_out, &ignored) == TG_OK)
        warn_if_beaten(task, logits, held_out.scores.logits);
    tg_held_out_free(&held_out);
    tg_archive_free(archive);
}
