#include "method/best/subtask.h"

#include "base/memory.h"
#include "base/random.h"

typedef enum { TRAIN, VALID, UNLABELED, LEFT_OUT } role;

/* Gives all but `most` of the texts with role `from` the role `to` (Knuth's selection sampling).
 * Returns how many stay. */
static size_t thin(role *roles, size_t count, role from, size_t most, role to, tg_random *random) {
    size_t left = 0, kept = 0;
    for (size_t i = 0; i < count; i++)
        left += roles[i] == from;
    for (size_t i = 0; i < count; i++) {
        if (roles[i] != from)
            continue;
        if (tg_random_below(random, left--) < most - kept)
            kept++;
        else
            roles[i] = to;
    }
    return kept;
}

static tg_status copy_texts(const tg_task *task, const role *roles, size_t count, tg_task *out,
                            size_t *origin, tg_error *error) {
    tg_text *texts, *paraphrases = NULL;
    tg_lists *labels = &out->labels;
    TG_CHECK(TG_NEW(texts, count, error));
    out->texts = texts;
    if (task->paraphrases)
        TG_CHECK(TG_NEW(paraphrases, out->train_count * TG_PARAPHRASES, error));
    out->paraphrases = paraphrases;
    TG_CHECK(TG_NEW(labels->start, task->labels.count + 1, error));
    TG_CHECK(TG_NEW(labels->ids, task->labels.start[task->labels.count], error));
    size_t at = 0;
    for (role kind = TRAIN; kind < LEFT_OUT; kind++)
        for (size_t i = 0; i < count; i++) {
            if (roles[i] != kind)
                continue;
            if (paraphrases && i < task->train_count)
                memcpy(paraphrases + at * TG_PARAPHRASES, task->paraphrases + i * TG_PARAPHRASES,
                       TG_PARAPHRASES * sizeof *paraphrases);
            if (origin && kind == VALID)
                origin[at - out->train_count] = i;
            if (kind != UNLABELED) {
                size_t size = tg_list_size(&task->labels, i);
                memcpy(labels->ids + labels->start[at], tg_list(&task->labels, i),
                       size * sizeof *labels->ids);
                labels->start[++labels->count] = labels->start[at] + size;
            }
            texts[at++] = task->texts[i];
        }
    return TG_OK;
}

tg_status tg_subtask(const tg_task *task, tg_text_counts most, tg_task *out, size_t *origin,
                     tg_error *error) {
    *out = (tg_task){.classes = task->classes,
                     .multi_label = task->multi_label,
                     .valid_given = task->valid_count > 0,
                     .options = task->options,
                     .monitor = task->monitor,
                     .threads = task->threads};
    size_t labeled = task->labels.count, count = labeled + task->unlabeled_count;
    role *roles;
    TG_CHECK(TG_NEW(roles, count, error));
    for (size_t i = task->train_count; i < count; i++)
        roles[i] = i < labeled ? VALID : UNLABELED;
    tg_random random = tg_random_stream((uint64_t)task->options->seed, 0);
    out->valid_count = thin(roles, count, VALID, most.valid, TRAIN, &random);
    out->train_count = thin(roles, count, TRAIN, most.train, LEFT_OUT, &random);
    out->unlabeled_count = thin(roles, count, UNLABELED, most.unlabeled, LEFT_OUT, &random);
    tg_status status = copy_texts(task, roles, count, out, origin, error);
    free(roles);
    return status;
}
