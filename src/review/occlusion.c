#include "review/occlusion.h"

#include <math.h>

enum { BATCH_TEXTS = 256, BATCH_BYTES = 4 << 20 };

/* Keeps the log-odds finite where a probability has been rounded to 0 or 1. */
static const double LEAST_PROBABILITY = 1e-30, LEAST_COMPLEMENT = 1e-7;

/* The words [first, end). */
typedef struct {
    size_t first, end;
    float effect; /* the largest change in a label's log-odds when they are left out */
} word_group;

typedef struct {
    const tg_occlusion *job;
    float *weights;
    size_t batch;               /* texts classified at once */
    char *bytes;                /* [batch, size of the text] */
    tg_text *texts;             /* [batch] */
    tg_prediction *predictions; /* [batch] */
    float *probabilities;       /* [batch, classes] */
} weigher;

/* With one label to a text, 1 - p is summed from the other classes, which keeps its digits. */
static double log_odds(const tg_model *model, const float *probabilities, int32_t label) {
    double p = probabilities[label], rest = 0;
    if (tg_model_is_multi_label(model))
        rest = fmax(1 - p, LEAST_COMPLEMENT);
    else
        for (size_t c = 0, classes = tg_model_class_count(model); c < classes; c++)
            rest += c == (size_t)label ? 0 : probabilities[c];
    return log(fmax(p, LEAST_PROBABILITY) / fmax(rest, LEAST_PROBABILITY));
}

static void share_effect(weigher *w, word_group *group, const float *without) {
    const tg_occlusion *job = w->job;
    group->effect = 0;
    for (size_t l = 0; l < job->label_count; l++) {
        float fall = (float)(log_odds(job->model, job->probabilities, job->labels[l]) -
                             log_odds(job->model, without, job->labels[l]));
        group->effect = fmaxf(group->effect, fabsf(fall));
        for (size_t word = group->first; word < group->end; word++)
            w->weights[l * job->wording->words + word] = fall / (float)(group->end - group->first);
    }
}

/* Classifies the text without each group in turn. */
static tg_status try_groups(weigher *w, word_group *groups, size_t count, tg_error *error) {
    const tg_occlusion *job = w->job;
    size_t classes = tg_model_class_count(job->model);
    for (size_t first = 0; first < count; first += w->batch) {
        size_t size = TG_MIN(w->batch, count - first);
        word_group *part = groups + first;
        for (size_t i = 0; i < size; i++) {
            char *bytes = w->bytes + i * job->wording->text.size;
            w->texts[i] = (tg_text){
                bytes, tg_wording_without(job->wording, part[i].first, part[i].end, bytes)};
        }
        TG_CHECK(tg_predict(job->model, w->texts, size, job->threads, w->predictions,
                            w->probabilities, error));
        for (size_t i = 0; i < size; i++)
            share_effect(w, &part[i], w->probabilities + i * classes);
    }
    return TG_OK;
}

static bool can_split(const word_group *group) {
    return group->end - group->first > 1;
}

/* Puts last the groups most worth splitting. */
static int by_promise(const void *left, const void *right) {
    const word_group *a = left, *b = right;
    if (can_split(a) != can_split(b))
        return can_split(a) - can_split(b);
    if (a->effect != b->effect)
        return a->effect < b->effect ? -1 : 1;
    return a->first < b->first ? 1 : -1;
}

/* Each round spends half of the trials that are left, so that early rounds go wide and late ones
 * go deep. `groups` has room for one group a word. */
static tg_status refine(weigher *w, word_group *groups, size_t count, size_t trials,
                        tg_error *error) {
    while (trials >= 2) {
        qsort(groups, count, sizeof *groups, by_promise);
        size_t most = TG_MIN(TG_MAX(trials / 4, 1U), count), splits = 0;
        for (; splits < most && can_split(&groups[count - 1 - splits]); splits++) {
            word_group *whole = &groups[count - 1 - splits];
            size_t middle = (whole->first + whole->end) / 2;
            groups[count + splits] = (word_group){middle, whole->end};
            whole->end = middle;
        }
        if (!splits)
            break;
        TG_CHECK(try_groups(w, groups + count - splits, 2 * splits, error));
        count += splits;
        trials -= 2 * splits;
    }
    return TG_OK;
}

tg_status tg_weigh_words(const tg_occlusion *job, float *weights, tg_error *error) {
    size_t words = job->wording->words, size = job->wording->text.size;
    if (!words)
        return TG_OK;
    size_t count = words <= job->trials ? words : job->trials / 2;
    weigher w = {job, weights, TG_MIN(TG_MIN(count, BATCH_TEXTS), TG_CEIL_DIV(BATCH_BYTES, size))};
    tg_arena arena = {0};
    word_group *groups;
    tg_status status;
    TG_TRY(TG_ARENA_NEW(&arena, groups, words, error));
    TG_TRY(TG_ARENA_NEW(&arena, w.bytes, w.batch * size, error));
    TG_TRY(TG_ARENA_NEW(&arena, w.texts, w.batch, error));
    TG_TRY(TG_ARENA_NEW(&arena, w.predictions, w.batch, error));
    TG_TRY(
        TG_ARENA_NEW(&arena, w.probabilities, w.batch * tg_model_class_count(job->model), error));
    for (size_t g = 0; g < count; g++)
        groups[g] = (word_group){g * words / count, (g + 1) * words / count};
    TG_TRY(try_groups(&w, groups, count, error));
    TG_TRY(refine(&w, groups, count, job->trials - count, error));
done:
    tg_arena_free(&arena);
    return status;
}
