#include "method/supervision.h"

#include <math.h>
#include <omp.h>

#include "nn/ops.h"

tg_tensor *tg_targets(tg_tape *tape, const tg_task *task, const size_t *ids, size_t count) {
    float *wanted = tg_tape_allocate(tape, count * task->classes, sizeof *wanted);
    for (size_t i = 0; wanted && i < count; i++)
        for (size_t k = 0; k < tg_list_size(&task->labels, ids[i]); k++)
            wanted[i * task->classes + (size_t)tg_list(&task->labels, ids[i])[k]] = 1;
    return tg_input(tape, wanted, count, task->classes, TG_F32);
}

tg_tensor *tg_probabilities(tg_tape *tape, tg_tensor *logits, bool multi_label) {
    return multi_label ? tg_activate(tape, logits, TG_SIGMOID, 0) : tg_softmax(tape, logits);
}

/* A multi-label text counts by the overlap of its labels with the classes above one half. */
static tg_validation judge(const tg_task *task, size_t text, const float *logits) {
    const int32_t *labels = tg_list(&task->labels, text);
    size_t label_count = tg_list_size(&task->labels, text), best = 0, chosen = 0, shared = 0;
    double loss = 0;
    if (!task->multi_label) {
        for (size_t c = 0; c < task->classes; c++)
            best = logits[c] > logits[best] ? c : best;
        for (size_t c = 0; c < task->classes; c++)
            loss += exp((double)logits[c] - logits[best]);
        return (tg_validation){best == (size_t)labels[0],
                               log(loss) + logits[best] - logits[labels[0]]};
    }
    for (size_t c = 0; c < task->classes; c++) {
        loss += log1p(exp((double)logits[c]));
        chosen += logits[c] > 0;
    }
    for (size_t k = 0; k < label_count; k++) {
        loss -= logits[labels[k]];
        shared += logits[labels[k]] > 0;
    }
    size_t either = chosen + label_count - shared;
    return (tg_validation){either ? (double)shared / (double)either : 1, loss};
}

tg_validation tg_judge_validation(const tg_task *task, const float *logits) {
    tg_validation sum = {0};
    for (size_t i = 0; i < task->valid_count; i++) {
        tg_validation one = judge(task, task->train_count + i, logits + i * task->classes);
        sum.accuracy += one.accuracy;
        sum.loss += one.loss;
    }
    double count = (double)task->valid_count;
    return (tg_validation){sum.accuracy / count, sum.loss / count};
}

tg_status tg_held_out_new(const tg_task *task, size_t first, size_t count, tg_held_out *out,
                          tg_error *error) {
    out->count = count;
    TG_CHECK(TG_NEW(out->index, count, error));
    for (size_t i = 0; i < count; i++)
        out->index[i] = first + i;
    TG_CHECK(TG_NEW(out->scores.known, count, error));
    return TG_NEW(out->scores.logits, count * task->classes, error);
}

double tg_seconds_left(const tg_options *options, double started) {
    return options->time > 0 ? fmax(options->time - (omp_get_wtime() - started), 1e-9) : 0;
}

size_t tg_batch_size(const tg_task *task) {
    return task->options->batch_size ? (size_t)task->options->batch_size : task->train_count;
}

size_t tg_epochs_for(const tg_task *task, size_t steps) {
    const size_t fewest = 3, most = 20;
    size_t enough = TG_CEIL_DIV(steps, TG_CEIL_DIV(task->train_count, tg_batch_size(task)));
    return task->options->epochs ? (size_t)task->options->epochs
                                 : TG_MIN(TG_MAX(enough, fewest), most);
}
