#include "method/best/plan.h"

#include <math.h>

#include "base/memory.h"
#include "method/neural/blueprint.h"
#include "method/supervision.h"

enum { EPOCHS_BEFORE_CUTTING = 4, SHORT_WINDOW = 128 };

/* What encoding a token costs, beside training on it. */
static const double encoding_share = 0.25;

size_t tg_usual_length(const tg_task *task) {
    size_t window = (size_t)task->options->max_tokens;
    return (size_t)tg_guess_tokens(task->texts, task->train_count, window) / task->train_count;
}

/* A run encodes the graph's documents once. After each epoch it encodes the unlabelled and
 * validation texts, and at the end the validation texts again, at three times the cost. */
static double epochs_that_fit(const tg_task *task, const tg_plan *plan, tg_pace pace,
                              double seconds) {
    size_t reach = plan->max_tokens * plan->max_windows;
    double train = tg_guess_tokens(task->texts, task->train_count, reach);
    double valid = tg_guess_tokens(task->texts + task->train_count, task->valid_count, reach);
    double unlabeled =
        tg_guess_tokens(task->texts + task->labels.count, task->unlabeled_count, reach);
    train *= (double)plan->texts.train / (double)task->train_count;
    unlabeled *= (double)plan->texts.unlabeled / fmax(1, (double)task->unlabeled_count);
    double once = encoding_share * (train + unlabeled + 3 * valid);
    double epoch = train + encoding_share * (unlabeled + valid);
    return ((seconds - pace.opening) / pace.token - once) / epoch;
}

static bool read_less(const tg_options *options, tg_plan *plan) {
    if (plan->max_windows > 1 && !tg_options_given(options, "max_windows"))
        plan->max_windows /= 2;
    else if (plan->max_tokens > SHORT_WINDOW && !tg_options_given(options, "max_tokens"))
        plan->max_tokens = SHORT_WINDOW;
    else
        return false;
    return true;
}

/* Unlabelled texts only add words to the graph, so they get no more time than labelled ones. */
static void take_texts(const tg_task *task, size_t train, tg_plan *plan) {
    plan->texts = (tg_text_counts){train, TG_MIN(task->unlabeled_count, train)};
}

tg_plan tg_make_plan(const tg_task *task, tg_pace pace, tg_appetite appetite, double seconds) {
    const tg_options *options = task->options;
    tg_plan plan = {0, (size_t)options->max_tokens, (size_t)options->max_windows};
    take_texts(task, task->train_count, &plan);
    double wanted = (double)tg_epochs_for(task, appetite.wanted_steps);
    double fitting = epochs_that_fit(task, &plan, pace, seconds);
    while (fitting < fmin(wanted, EPOCHS_BEFORE_CUTTING) && read_less(options, &plan))
        fitting = epochs_that_fit(task, &plan, pace, seconds);
    /* Without paraphrases, DoubleMix did not earn its time: docs/xlgnet-benchmark.md. */
    plan.mixes = task->paraphrases && fitting >= wanted * (1 + 2 * options->mix_share);

    /* Epochs are rounded up, since the schedule is compressed to the time anyway. */
    if (fitting < fmin(wanted, 2)) {
        while (fitting < 1 && plan.texts.train >= appetite.fewest_texts) {
            take_texts(task, plan.texts.train * 9 / 10, &plan);
            fitting = epochs_that_fit(task, &plan, pace, seconds);
        }
        if (fitting < 1 || fitting * (double)plan.texts.train < (double)appetite.fewest_texts)
            return plan;
    }
    plan.epochs = (size_t)fmin(wanted, ceil(fitting));
    return plan;
}

bool tg_plan_is_possible(const tg_task *task, tg_appetite appetite, const tg_plan *plan) {
    const tg_options *options = task->options;
    return plan->epochs <= tg_epochs_for(task, appetite.wanted_steps) &&
           (plan->max_tokens == (size_t)options->max_tokens || plan->max_tokens == SHORT_WINDOW) &&
           plan->max_windows >= 1 && plan->max_windows <= (size_t)options->max_windows &&
           plan->texts.train >= 1;
}

bool tg_plan_is_ample(const tg_task *task, tg_appetite appetite, const tg_plan *plan) {
    size_t epochs =
        TG_MIN(tg_epochs_for(task, appetite.wanted_steps), (size_t)EPOCHS_BEFORE_CUTTING);
    return plan->epochs >= epochs && plan->texts.train == task->train_count &&
           plan->max_tokens == (size_t)task->options->max_tokens &&
           plan->max_windows == (size_t)task->options->max_windows;
}
