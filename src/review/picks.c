/* Chooses the texts to label next. The candidates are those of which the model is least sure. From
 * them it takes, one at a time, the text with the most
 *
 *     uncertainty x (1 - its largest cosine with a text already taken),
 *
 * so that near copies, and texts on one side of one boundary, do not fill the list. */
#include <math.h>

#include "api/scan.h"
#include "base/monitor.h"
#include "base/threads.h"
#include "eval/probability.h"
#include "review/subset.h"

enum { CANDIDATES_PER_PICK = 3 };

typedef struct {
    const tg_model *model;
    int threads;
    tg_subset fresh;     /* the texts of the pool that could be picked */
    size_t *positions;   /* [fresh]: in the pool */
    tg_pick *candidates; /* [count] */
    size_t count, width;
    float *vectors;   /* [count, width]: centred, and of length 1 */
    float *closeness; /* [count]: the largest cosine with a pick; infinite once picked */
} picker;

/* 1 for a toss-up, and 0 for certainty. */
static float uncertainty_of(const tg_model *model, const float *probabilities) {
    size_t classes = tg_model_class_count(model);
    tg_leaders top = tg_find_leaders(probabilities, classes);
    if (!tg_model_is_multi_label(model))
        return 1 - (top.first - top.second);
    float margin = top.first; /* a text that fits no label is uncertain too */
    for (size_t c = 0; c < classes; c++)
        margin = fminf(margin, fabsf(2 * probabilities[c] - 1));
    return 1 - margin;
}

static tg_status add_candidates(void *context, const tg_scanned *batch, tg_error *error) {
    (void)error;
    picker *p = context;
    for (size_t i = 0; i < batch->count; i++) {
        tg_prediction prediction = batch->predictions[i];
        const float *row = batch->probabilities + i * tg_model_class_count(p->model);
        if (prediction.abstention == TG_ANSWERED || prediction.abstention == TG_ABSTAIN_UNSURE)
            p->candidates[p->count++] = (tg_pick){p->positions[batch->first + i], prediction.label,
                                                  uncertainty_of(p->model, row)};
    }
    return TG_OK;
}

static int least_sure_first(const void *left, const void *right) {
    const tg_pick *a = left, *b = right;
    if (a->uncertainty != b->uncertainty)
        return a->uncertainty < b->uncertainty ? 1 : -1;
    return a->index < b->index ? -1 : 1;
}

static tg_status find_candidates(picker *p, const tg_dataset *labeled, const tg_dataset *pool,
                                 const tg_monitor *monitor, tg_error *error) {
    tg_distinct seen = {0};
    tg_status status;
    TG_TRY(tg_subset_init(&p->fresh, pool, error));
    TG_TRY(TG_NEW(p->positions, pool->count, error));
    TG_TRY(TG_NEW(p->candidates, pool->count, error));
    TG_TRY(tg_see_labeled(labeled, &seen, error));
    TG_TRY(tg_subset_add_unseen(&p->fresh, pool, &seen, p->positions, error));
    TG_TRY(tg_scan(&(tg_scanner){p->model, p->threads, monitor, "classifying", add_candidates, p},
                   p->fresh.data.texts, p->fresh.data.count, error));
    qsort(p->candidates, p->count, sizeof *p->candidates, least_sure_first);
done:
    tg_distinct_free(&seen);
    return status;
}

static float dot(const float *a, const float *b, size_t width) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t j = 0; j < width; j++)
        sum += a[j] * b[j];
    return sum;
}

static void centre_and_normalize(float *vectors, size_t count, size_t width) {
    for (size_t j = 0; j < width; j++) {
        double mean = 0;
        for (size_t i = 0; i < count; i++)
            mean += vectors[i * width + j] / (double)count;
        for (size_t i = 0; i < count; i++)
            vectors[i * width + j] -= (float)mean;
    }
    for (float *vector = vectors; vector < vectors + count * width; vector += width) {
        float length = sqrtf(dot(vector, vector, width));
        for (size_t j = 0; j < width && length > 0; j++)
            vector[j] /= length;
    }
}

static tg_status embed_candidates(picker *p, const tg_dataset *pool, tg_error *error) {
    const tg_embedder *embedder = tg_model_embedder(p->model);
    tg_text *texts;
    tg_status status;
    p->width = tg_embedder_width(embedder);
    TG_TRY(TG_NEW(texts, p->count, error));
    TG_TRY(TG_NEW(p->vectors, p->count * p->width, error));
    TG_TRY(TG_NEW(p->closeness, p->count, error));
    for (size_t i = 0; i < p->count; i++)
        texts[i] = pool->texts[p->candidates[i].index];
    TG_TRY(tg_embed(embedder, texts, p->count, p->threads, p->vectors, error));
    centre_and_normalize(p->vectors, p->count, p->width);
done:
    free(texts);
    return status;
}

static tg_pick take_best(picker *p) {
    size_t best = 0;
    float best_worth = -INFINITY;
    for (size_t i = 0; i < p->count; i++) {
        float worth = p->candidates[i].uncertainty * (1 - p->closeness[i]);
        if (isfinite(p->closeness[i]) && worth > best_worth) {
            best = i;
            best_worth = worth;
        }
    }
    const float *taken = p->vectors + best * p->width;
#pragma omp parallel for num_threads(p->threads)
    for (size_t i = 0; i < p->count; i++)
        p->closeness[i] = fmaxf(p->closeness[i], dot(p->vectors + i * p->width, taken, p->width));
    p->closeness[best] = INFINITY;
    return p->candidates[best];
}

tg_status tg_pick_to_label(const tg_model *model, const tg_dataset *labeled, const tg_dataset *pool,
                           int threads, const tg_monitor *monitor, tg_pick *picks, size_t *count,
                           tg_error *error) {
    if (*count > TG_MOST_PICKS)
        return tg_fail(error, TG_ERROR_ARGUMENT,
                       "at most %d texts can be picked at once; label those, then pick again",
                       TG_MOST_PICKS);
    picker p = {model, tg_thread_count(threads)};
    tg_status status;
    TG_TRY(find_candidates(&p, labeled, pool, monitor, error));
    p.count = TG_MIN(p.count, *count * CANDIDATES_PER_PICK);
    TG_TRY(embed_candidates(&p, pool, error));
    *count = TG_MIN(*count, p.count);
    for (size_t i = 0; i < *count; i++) {
        TG_TRY(tg_progress(monitor, "picking", i, *count, error));
        picks[i] = take_best(&p);
    }
done:
    tg_subset_free(&p.fresh);
    free(p.positions);
    free(p.candidates);
    free(p.vectors);
    free(p.closeness);
    return status;
}
