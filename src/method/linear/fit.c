/* The linear family: fitting, and its entry in the list of methods. */
#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/monitor.h"
#include "base/random.h"
#include "method/linear/predict.h"
#include "method/linear/svm.h"
#include "knob.h"

typedef struct {
    const tg_task *task;
    size_t labeled;
    tg_census census;
    tg_design design;
    tg_svm svm;
    uint8_t *fold;
    float *total, *divergence, *class_size;
    int steps, solves;
} trainer;

static void mark(trainer *t, int held, size_t first) {
    for (size_t i = 0; i < t->labeled; i++) {
        t->svm.target[i] = (tg_lanes){0};
        for (size_t k = 0; t->fold[i] != held && k < tg_list_size(&t->task->labels, i); k++) {
            size_t c = tg_list(&t->task->labels, i)[k];
            if (c >= first && c < first + 16) t->svm.target[i].lane[c - first] = 1;
        }
    }
}

static void solve(trainer *t, int held, float *scores, float *weights) {
    const tg_options *o = t->task->options;
    tg_design *d = &t->design; tg_svm *s = &t->svm;
    size_t C = t->task->classes, F = d->features; int threads = t->task->threads;
    double mass[C + 16], size[C + 16], all = 0, n = 0;
    memset(mass, 0, sizeof mass); memset(size, 0, sizeof size);
    for (size_t i = 0; i < t->labeled; i++) {
        s->target[i] = (tg_lanes){0};
        if (t->fold[i] == held) continue;
        n++;
        for (size_t k = 0; k < tg_list_size(&t->task->labels, i); k++) {
            size_t c = tg_list(&t->task->labels, i)[k];
            double m = d->terms.start[i + 1] - d->terms.start[i];
            mass[c] += m; all += m; size[c]++; s->target[i].lane[0]++;
        }
    }
    tg_design_count(d, s->target, s->weights.terms, s->gain, threads);
    float A = K("A", 2);
    for (size_t f = 0; f < F; f++) t->total[f] = s->gain[f].lane[0], t->divergence[f] = 0;
    for (size_t first = 0; first < C; first += 16) {
        mark(t, held, first);
        tg_design_count(d, s->target, s->weights.terms, s->gain, threads);
        float pr[16]; for (int l = 0; l < 16; l++) pr[l] = mass[first + l] / all + 1e-9;
        for (size_t f = 0; f < F; f++) {
            float z = A / (t->total[f] + A), lz = z * logf(z), sum = 0;
            for (int l = 0; l < 16; l++) {
                float c = s->gain[f].lane[l];
                if (c == 0) { sum += pr[l] * lz; continue; }
                float p = (c + A * pr[l]) / (t->total[f] + A);
                sum += p * logf(p / pr[l]);
            }
            t->divergence[f] += sum;
        }
    }
    double mean = 0, cnt = 0;
    for (size_t f = 0; f < F; f++) {
        float v = powf(fmaxf(t->divergence[f], 0), o->class_weighting) + K("FLOOR", .02);
        t->divergence[f] = v * v;
    }
    for (size_t f = 1; f < d->first_gram; f++) {
        double e2 = 0;
        for (size_t e = d->terms_transposed.start[f]; e < d->terms_transposed.start[f + 1]; e++) e2 += d->terms_transposed.value[e] * d->terms_transposed.value[e];
        mean += e2 * t->divergence[f]; cnt += e2;
    }
    mean = mean > 0 ? mean / cnt : 1;
    for (size_t first = 0; first < C; first += 16) {
        mark(t, held, first);
        float own = K("OWN", 0);
        if (own) tg_design_count(d, s->target, s->weights.terms, s->gain, threads);
        float pr[16]; for (int l = 0; l < 16; l++) pr[l] = mass[first + l] / all + 1e-9;
        for (size_t f = 0; f < F; f++) {
            float b = f < d->first_gram ? o->word_weight : f < d->first_neighbor ? o->subword_weight * (K("GIDF", 1) ? t->census.gram_idf[f - d->first_gram] : .6f) : f < d->first_pair ? o->graph_weight : o->bigram_weight;
            float g = b * b * t->divergence[f] / mean;
            bool nb = f >= d->first_neighbor && f < d->first_pair;
            if (nb && !K("NBW", 0)) g = b * b;
            if (!f) g = 1;
            if (!own || !f || nb) { for (int l = 0; l < 16; l++) s->gain[f].lane[l] = g; continue; }
            float A2 = K("A2", 2), inv = 1 / (t->total[f] + A2);
            if (K("MODE", 0) == 0)
            for (int l = 0; l < 16; l++) {
                float p = (s->gain[f].lane[l] + A2 * pr[l]) * inv;
                s->gain[f].lane[l] = g * (1 - own + own * sqrtf(p / pr[l]));
            } else if (K("MODE", 0) == 1)
            for (int l = 0; l < 16; l++) {
                float p = (s->gain[f].lane[l] + A2 * pr[l]) * inv;
                float h = sqrtf(p * (1 - pr[l])) - sqrtf(fmaxf(1 - p, 0) * pr[l]);
                s->gain[f].lane[l] = g * (1 - own) + own * b * b * fabsf(h) * K("HS", 8);
            } else
            for (int l = 0; l < 16; l++) {
                float c = s->gain[f].lane[l];
                float r = logf((c + A2 * .5f) / pr[l] / ((t->total[f] - c + A2 * .5f) / (1 - pr[l])));
                s->gain[f].lane[l] = g * (1 - own) + own * b * b * r * r * K("HS", .3);
            }
        }
        float pos[16];
        for (int l = 0; l < 16; l++) pos[l] = K("POS", 1) * powf(n / C / (size[first + l] + 1), K("BAL", 0));
        for (size_t i = 0; i < t->labeled; i++)
            for (int l = 0; l < 16; l++)
                s->target[i].lane[l] = t->fold[i] == held || first + l >= C ? 0 : s->target[i].lane[l] ? o->cost * pos[l] : -o->cost;
        tg_svm_reset(s);
        for (int e = 0; e < (o->epochs ? o->epochs : 100) && tg_svm_step(s); e++) t->steps++;
        t->solves++;
        size_t width = TG_MIN(C - first, 16u);
        for (size_t i = 0; scores && i < t->labeled; i++)
            if (t->fold[i] == held) memcpy(scores + i * C + first, s->scores[i].lane, width * 4);
        if (!weights) continue;
        tg_design_weights(d, s->alpha, s->gain, s->weights, threads);
        for (size_t r = 0; r < t->census.table.row_count; r++)
            memcpy(weights + r * C + first, r < t->census.gram_start ? &s->weights.terms[r] : &s->weights.parts[d->first_gram + r - t->census.gram_start], width * 4);
    }
}

static tg_status fit(const tg_task *task, tg_archive *archive, tg_held_out *held, tg_error *error) {
    const tg_options *o = task->options;
    size_t C = task->classes, N = task->train_count + (task->valid_given ? 0 : task->valid_count);
    size_t all = task->train_count + task->valid_count + task->unlabeled_count;
    trainer t = {task, N};
    tg_reading reading = {o->bigram_weight > 0, o->subword_weight > 0, o->lead_weight};
    TG_CHECK(tg_census_take(task->texts, all, C, reading, o->max_features, &t.census, error));
    TG_CHECK(tg_design_build(&t.census, task->texts, N, all, o, task->threads, &t.design, error));
    TG_CHECK(tg_svm_new(&t.design, task->threads, &t.svm, error));
    t.fold = calloc(N, 1); t.total = calloc(t.design.features, 4); t.divergence = calloc(t.design.features, 4);
    size_t *seen = calloc(C + 1, 8), *size = calloc(C + 1, 8);
#define CL(i) (tg_list_size(&task->labels, i) ? (size_t)tg_list(&task->labels, i)[0] : C)
    for (size_t i = 0; i < N; i++) size[CL(i)]++;
    int folds = K("FOLDS", 5), run = K("RUN", N < 3000 ? 5 : 2);
    for (size_t i = 0; i < N; i++) t.fold[i] = ((K("BLOCK", 0) ? seen[CL(i)]++ * folds / size[CL(i)] : seen[CL(i)]++) + CL(i)) % folds;
    float *scores = calloc(N * C, 4);
    for (int f = 0; f < run; f++) solve(&t, f, scores, NULL);
    held->index = calloc(N, 8); held->scores.logits = scores; held->scores.known = calloc(N, 4);
    for (size_t i = 0; i < N; i++)
        if (t.fold[i] < run) {
            memmove(scores + held->count * C, scores + i * C, C * 4);
            held->scores.known[held->count] = 1; held->index[held->count++] = i;
        }
    if (K("CV", 0)) { printf("[%d] ", t.steps / t.solves); return TG_OK; }
    float *weights = calloc(t.census.table.row_count * C, 4);
    solve(&t, -1, NULL, weights);
    memcpy(t.census.table.bias, weights, C * 4);
    for (size_t r = 1; r < t.census.table.row_count; r++) tg_table_set_weights(&t.census.table, r, weights + r * C);
    tg_status status = tg_table_store(&t.census.table, archive, error);
    free(weights); free(seen); free(size); free(t.fold); free(t.total); free(t.divergence);
    tg_svm_free(&t.svm); tg_design_free(&t.design); tg_census_free(&t.census);
    return status;
}

static tg_status open_table(const tg_archive *archive, size_t classes, bool multi_label,
                            void **state, tg_error *error) {
    (void)multi_label;
    tg_table table;
    TG_CHECK(tg_table_open(archive, classes, &table, error));
    tg_table *copy;
    TG_CHECK(TG_NEW(copy, 1, error));
    *copy = table;
    *state = copy;
    return TG_OK;
}

static tg_status score(void *state, const tg_text *texts, size_t count, int threads,
                       tg_scores scores, tg_error *error) {
    return tg_table_score(state, texts, count, threads, scores, error);
}

static const tg_family linear = {fit, open_table, score, free};

const tg_method tg_linear_methods[] = {
    {"fast", &linear, "neighbors=32"},
    {"tfidf", &linear,
     "bigram_weight=0 subword_weight=0 graph_weight=0 class_weighting=0 lead_weight=0"},
    {"sgc", &linear,
     "bigram_weight=0 subword_weight=0 graph_weight=1 class_weighting=0 lead_weight=0"},
    {NULL}};
