#include "method/best/subtask.h"

#include "base/memory.h"
#include "base/random.h"

/* Writes at most `most` of the positions [first, first + count) to `kept` (Knuth's selection
 * sampling), and returns how many. */
static size_t select_texts(size_t first, size_t count, size_t most, tg_random *random,
                           size_t *kept) {
    size_t taken = 0;
    for (size_t i = 0; i < count; i++)
        if (tg_random_below(random, count - i) < most - taken)
            kept[taken++] = first + i;
    return taken;
}

static tg_status copy_texts(const tg_task *task, const size_t *kept, tg_task *out,
                            tg_error *error) {
    size_t labeled = out->train_count + out->valid_count, count = labeled + out->unlabeled_count;
    tg_text *texts, (*paraphrases)[TG_PARAPHRASES];
    TG_CHECK(TG_NEW(texts, count, error));
    out->texts = texts;
    for (size_t i = 0; i < count; i++)
        texts[i] = task->texts[kept[i]];

    tg_lists *labels = &out->labels;
    TG_CHECK(TG_NEW(labels->start, labeled + 1, error));
    TG_CHECK(TG_NEW(labels->ids, task->labels.start[task->labels.count], error));
    labels->count = labeled;
    for (size_t i = 0; i < labeled; i++) {
        size_t size = tg_list_size(&task->labels, kept[i]);
        memcpy(labels->ids + labels->start[i], tg_list(&task->labels, kept[i]),
               size * sizeof *labels->ids);
        labels->start[i + 1] = labels->start[i] + size;
    }
    if (!task->paraphrases)
        return TG_OK;
    TG_CHECK(TG_NEW(paraphrases, out->train_count, error));
    out->paraphrases = *paraphrases;
    for (size_t i = 0; i < out->train_count; i++)
        memcpy(paraphrases[i], task->paraphrases + kept[i] * TG_PARAPHRASES, sizeof *paraphrases);
    return TG_OK;
}

tg_status tg_subtask(const tg_task *task, tg_text_counts most, tg_task *out, tg_error *error) {
    *out = *task;
    out->texts = out->paraphrases = NULL;
    out->labels = (tg_lists){0};
    size_t labeled = task->labels.count, *kept;
    TG_CHECK(TG_NEW(kept, labeled + task->unlabeled_count, error));
    tg_random random = tg_random_stream((uint64_t)task->options->seed, 0);
    size_t at = out->train_count = select_texts(0, task->train_count, most.train, &random, kept);
    at += select_texts(task->train_count, task->valid_count, SIZE_MAX, &random, kept + at);
    out->unlabeled_count =
        select_texts(labeled, task->unlabeled_count, most.unlabeled, &random, kept + at);
    tg_status status = copy_texts(task, kept, out, error);
    free(kept);
    return status;
}
