/* Finds labels that are likely wrong. Each text is judged by a model trained without its label,
 * or that of any copy of it. Wrong labels mislead those models too, so a second round trains
 * without the labels that the first found most doubtful. */
#include <math.h>

#include "api/data_summary.h"
#include "api/scan.h"
#include "base/monitor.h"
#include "base/options.h"
#include "data/copies.h"
#include "eval/metrics.h"
#include "method/method.h"
#include "review/subset.h"
#include "review/trainings.h"

enum { ROUNDS = 2, FOLDS = 5, LAST_FOLD = FOLDS - 1 };

/* A label this doubtful is left out of the second round. Where labels do not compete, it is also
 * what it takes to dispute one. */
static const float GRAVE_DOUBT = 0.9F;

typedef struct {
    const tg_dataset *data;
    tg_options options;
    const tg_monitor *monitor;
    tg_finding *findings; /* [texts] */
    int *fold_of;         /* [texts] */
    bool *distrusted;     /* [texts] */
    size_t *judged;       /* [texts of a fold]: their positions */
    tg_text *texts;       /* [texts of a fold] */
} auditor;

/* Every text, but with labels only for the trusted ones inside the fold, or else outside it. */
static tg_status keep_labels(const auditor *a, int fold, bool inside, tg_subset *out,
                             tg_error *error) {
    const tg_dataset *data = a->data;
    TG_CHECK(tg_subset_init(out, data, error));
    for (size_t i = 0; i < data->count; i++) {
        bool kept = (a->fold_of[i] == fold) == inside && !a->distrusted[i];
        TG_CHECK(tg_subset_add(out, data->texts[i], tg_list(&data->labels, i),
                               kept ? tg_list_size(&data->labels, i) : 0, error));
    }
    return TG_OK;
}

/* All texts start in the last fold, and each other fold takes its share from there. */
static tg_status deal_fold(auditor *a, int fold, tg_error *error) {
    tg_subset rest;
    tg_split split = {0};
    tg_status status;
    TG_TRY(keep_labels(a, LAST_FOLD, true, &rest, error));
    TG_TRY(tg_dataset_split(&rest.data, 1.0 / (FOLDS - fold), (uint64_t)a->options.seed, &split,
                            error));
    for (size_t i = 0; i < split.valid_count; i++)
        a->fold_of[split.order[split.train_count + i]] = fold;
done:
    free(split.order);
    tg_subset_free(&rest);
    return status;
}

/* Sets the text's least likely label against the likeliest that it lacks. */
static void judge(const tg_dataset *data, const float *probabilities, tg_finding *finding) {
    int32_t given = -1, other = -1;
    for (int32_t c = 0; (size_t)c < data->classes; c++) {
        if (tg_has_label(&data->labels, finding->index, (size_t)c))
            given = given < 0 || probabilities[c] < probabilities[given] ? c : given;
        else
            other = other < 0 || probabilities[c] > probabilities[other] ? c : other;
    }
    float against = 1 - probabilities[given], missing = other < 0 ? 0 : probabilities[other];
    finding->doubt = fmaxf(against, missing);
    bool remove = missing > probabilities[given], add = remove;
    if (data->multi_label) {
        remove = against > GRAVE_DOUBT;
        bool last = remove && tg_list_size(&data->labels, finding->index) == 1;
        add = last || missing > (remove ? 0.5F : GRAVE_DOUBT);
    }
    finding->remove = remove ? given : -1;
    finding->add = add ? other : -1;
}

static tg_status judge_batch(void *context, const tg_scanned *batch, tg_error *error) {
    (void)error;
    auditor *a = context;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->predictions[i].abstention != TG_ANSWERED)
            continue;
        tg_finding *finding = &a->findings[a->judged[batch->first + i]];
        float earlier = finding->doubt;
        judge(a->data, batch->probabilities + i * a->data->classes, finding);
        if (earlier > 0) /* the geometric mean of the rounds' trust ranks better than either */
            finding->doubt = 1 - sqrtf((1 - earlier) * (1 - finding->doubt));
    }
    return TG_OK;
}

static tg_status judge_fold(auditor *a, int round, int fold, tg_error *error) {
    const tg_dataset *data = a->data;
    size_t count = 0;
    for (size_t i = 0; i < data->count; i++) {
        if (a->fold_of[i] != fold || !tg_list_size(&data->labels, i))
            continue;
        a->texts[count] = data->texts[i];
        a->judged[count++] = i;
    }
    if (count == data->labeled_count)
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s: too few texts to audit; classes need at least two different texts",
                       data->layout.name);
    if (!count)
        return TG_OK;
    tg_note(a->monitor, "round %d, fold %d of %d: training %s to judge %zu texts", round + 1,
            fold + 1, FOLDS, a->options.method, count);
    tg_monitor quiet = tg_without_notes(a->monitor);
    tg_subset others;
    tg_model *model = NULL;
    tg_status status;
    TG_TRY(keep_labels(a, fold, false, &others, error));
    if (!others.data.labeled_count)
        goto done; /* none is trusted, so the first round's verdicts stand */
    TG_TRY(tg_train(&others.data, NULL, NULL, &a->options, &quiet, &model, error));
    TG_TRY(tg_scan(&(tg_scanner){model, (int)a->options.threads, &quiet, "judging", judge_batch, a},
                   a->texts, count, error));
done:
    tg_model_free(model);
    tg_subset_free(&others);
    return status;
}

static tg_status judge_all(auditor *a, tg_error *error) {
    bool any_distrusted = true;
    for (int round = 0; round < ROUNDS && any_distrusted; round++) {
        for (int fold = 0; fold < FOLDS; fold++)
            TG_CHECK(judge_fold(a, round, fold, error));
        any_distrusted = false;
        for (size_t i = 0; i < a->data->count; i++) {
            a->distrusted[i] = a->findings[i].doubt > GRAVE_DOUBT;
            any_distrusted |= a->distrusted[i];
        }
    }
    return TG_OK;
}

/* Points each labelled copy of a text at one that is labelled differently. */
static tg_status find_conflicts(const tg_dataset *data, tg_finding *findings, tg_error *error) {
    size_t *group_of, groups;
    tg_finding **first = NULL; /* [groups]: the first labelled copy */
    tg_status status;
    TG_TRY(tg_group_copies(data, &group_of, &groups, error));
    TG_TRY(TG_NEW(first, groups, error));
    for (size_t i = 0; i < data->count; i++) {
        tg_finding **eldest = &first[group_of[i]];
        if (!tg_list_size(&data->labels, i))
            continue;
        *eldest = *eldest ? *eldest : &findings[i];
        if (!tg_same_labels(data, (*eldest)->index, i)) {
            findings[i].conflict = (*eldest)->index;
            (*eldest)->conflict = TG_MIN((*eldest)->conflict, i);
        }
    }
    for (size_t i = 0; i < data->count; i++)
        if (tg_list_size(&data->labels, i) && findings[i].conflict == TG_NO_CONFLICT)
            findings[i].conflict = first[group_of[i]]->conflict;
done:
    free(group_of);
    free((void *)first);
    return status;
}

static int most_doubtful_first(const void *left, const void *right) {
    const tg_finding *a = left, *b = right;
    if (a->doubt != b->doubt)
        return a->doubt < b->doubt ? 1 : -1;
    return a->index < b->index ? -1 : 1;
}

/* Drops the texts with nothing against them, and returns how many are left. */
static size_t rank_findings(tg_finding *findings, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (findings[i].remove >= 0 || findings[i].add >= 0 ||
            findings[i].conflict != TG_NO_CONFLICT)
            findings[kept++] = findings[i];
    qsort(findings, kept, sizeof *findings, most_doubtful_first);
    return kept;
}

/* The time, whether given or the method's own, is for all the trainings together. */
static tg_status share_time(tg_options *options, tg_error *error) {
    tg_options preset = *options;
    const tg_method *method;
    TG_CHECK(tg_choose_method(&preset, &method, error));
    TG_CHECK(tg_options_set(options, "time", "0", error)); /* so that no preset replaces it */
    options->time = preset.time / (ROUNDS * FOLDS);
    return TG_OK;
}

tg_status tg_audit(const tg_dataset *data, const tg_options *options, const tg_monitor *monitor,
                   tg_finding *findings, size_t *count, tg_error *error) {
    auditor a = {data, tg_options_or_defaults(options), monitor, findings};
    TG_CHECK(tg_refuse_checkpoints(&a.options, error));
    TG_CHECK(share_time(&a.options, error));
    a.options.target_precision = 0;
    tg_status status;
    TG_TRY(TG_NEW(a.fold_of, data->count, error));
    TG_TRY(TG_NEW(a.judged, data->count, error));
    TG_TRY(TG_NEW(a.texts, data->count, error));
    TG_TRY(TG_NEW(a.distrusted, data->count, error));
    for (size_t i = 0; i < data->count; i++) {
        findings[i] = (tg_finding){i, 0, -1, -1, TG_NO_CONFLICT};
        a.fold_of[i] = LAST_FOLD;
    }
    for (int fold = 0; fold < LAST_FOLD; fold++)
        TG_TRY(deal_fold(&a, fold, error));
    TG_TRY(judge_all(&a, error));
    TG_TRY(find_conflicts(data, findings, error));
    *count = rank_findings(findings, data->count);
done:
    free(a.fold_of);
    free(a.distrusted);
    free(a.judged);
    free(a.texts);
    return status;
}
