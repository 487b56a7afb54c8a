#include "method/linear/learner.h"

#include <math.h>
#include <omp.h>

#include "base/memory.h"
#include "base/monitor.h"
#include "base/quick_math.h"
#include "method/graph_texts.h"

enum { DEFAULT_EPOCHS = 60, MOST_WEIGHTS = 1 << 27, FEATURES_PER_TASK = 4096 };

static const float relevance_floor = 0.02F;
/* A class's own texts cost (the mean class size / its size) to this power times more. */
static const double balance_power = 0.5;
/* The more classes, the fewer texts speak for each; the cost is (classes / 2) to this power more.
 */
static const double class_count_power = 0.4;
/* A label that is given says more than one that is missing. */
static const double multi_label_member_cost = 4;

/* Where a fit's results go: either array may be NULL. */
typedef struct {
    float *logits;       /* [held-out texts, classes] */
    tg_weights *weights; /* [blocks] */
} results;

static tg_status weigh_words(tg_learner *learner, tg_error *error) {
    const tg_csr *holders = &learner->design.terms.holders;
    TG_CHECK(TG_NEW(learner->word_mass, learner->design.first_neighbor, error));
#pragma omp parallel for num_threads(learner->task->threads) schedule(dynamic, 64)
    for (size_t word = 1; word < learner->design.first_neighbor; word++)
        for (size_t e = holders->start[word]; e < holders->start[word + 1]; e++)
            learner->word_mass[word] += holders->value[e] * holders->value[e];
    return TG_OK;
}

tg_status tg_learner_init(tg_learner *learner, const tg_task *task, tg_error *error) {
    const tg_options *options = task->options;
    *learner = (tg_learner){.task = task, .deadline = INFINITY};
    learner->labeled = task->train_count + (task->valid_given ? 0 : task->valid_count);
    size_t count = learner->labeled + task->unlabeled_count;
    TG_CHECK(tg_graph_texts(task, learner->labeled, &learner->texts, error));
    tg_reading reading = {options->bigram_weight > 0, options->subword_weight > 0,
                          (float)options->lead_weight};
    size_t max_rows = TG_MIN((size_t)options->max_features, MOST_WEIGHTS / task->classes);
    TG_CHECK(tg_progress(task->monitor, "finding features", 0, 2, error));
    TG_CHECK(tg_census_take(learner->texts, count, task->classes, reading, max_rows, task->threads,
                            &learner->census, error));
    TG_CHECK(tg_progress(task->monitor, "finding features", 1, 2, error));
    TG_CHECK(tg_design_build(&learner->census, learner->texts, learner->labeled, options,
                             task->threads, &learner->design, error));
    TG_CHECK(tg_svm_init(&learner->svm, &learner->design, tg_lane_width(task->classes),
                         task->threads, error));
    TG_CHECK(weigh_words(learner, error));
    return tg_progress(task->monitor, "finding features", 2, 2, error);
}

void tg_learner_free(tg_learner *learner) {
    free(learner->texts);
    free(learner->word_mass);
    tg_svm_free(&learner->svm);
    tg_design_free(&learner->design);
    tg_census_free(&learner->census);
}

TG_VECTORIZED static void weigh_relevance(const float *divergence, size_t count, float power,
                                          float *gain) {
#pragma omp simd
    for (size_t f = 0; f < count; f++) {
        float relevance = tg_quick_power(divergence[f], power) + relevance_floor;
        gain[f] = relevance * relevance;
    }
}

static void scale_gains(float *gain, size_t first, size_t last, double factor) {
    for (size_t f = first; f < last; f++)
        gain[f] *= (float)factor;
}

/* A feature's scale is its kind's weight x (divergence^class_weighting + a floor). All are then
 * divided by the usual word's scale, so that `cost` means the same at any power. */
static void set_gains(tg_learner *learner, const tg_sample *sample, tg_recipe recipe) {
    const tg_design *design = &learner->design;
    const tg_options *options = learner->task->options;
    float *gain = learner->svm.gains.gain;
#pragma omp parallel for num_threads(learner->task->threads)
    for (size_t f = 0; f < design->features; f += FEATURES_PER_TASK)
        weigh_relevance(sample->divergence + f,
                        TG_MIN(design->features - f, (size_t)FEATURES_PER_TASK),
                        (float)recipe.class_weighting, gain + f);
    double mass = 0;
    double weighted_mass = 0;
    for (size_t word = 1; word < design->first_neighbor; word++) {
        mass += learner->word_mass[word];
        weighted_mass += learner->word_mass[word] * gain[word];
    }
    double unit = mass > 0 ? mass / weighted_mass : 1;
    gain[0] = 1;
    scale_gains(gain, 1, design->first_neighbor, unit);
    scale_gains(gain, design->first_neighbor, design->first_gram,
                unit * pow(options->graph_weight, 2));
    scale_gains(gain, design->first_gram, design->first_pair,
                unit * pow(options->subword_weight, 2));
    scale_gains(gain, design->first_pair, design->features, unit * pow(recipe.bigram_weight, 2));
    tg_absorb_lone_columns(design, learner->svm.gains);
}

static void set_targets(tg_learner *learner, const tg_sample *sample, double cost, size_t first) {
    double classes = (double)sample->classes;
    double member_cost = learner->task->multi_label ? multi_label_member_cost : 1;
    tg_per_lane member = {0};
    tg_per_lane other = {0};
    cost *= pow(classes / 2, class_count_power);
    for (size_t c = first; c < TG_MIN(first + learner->svm.width, sample->classes); c++) {
        double rarity =
            ((double)sample->count / classes + 1) / ((double)sample->class_sizes[c] + 1);
        member.lane[c - first] = (float)(cost * member_cost * pow(rarity, balance_power));
        other.lane[c - first] = (float)-cost;
    }
    tg_sample_mark(sample, first, &member, &other, &learner->svm);
}

/* Runs the solver for one block of classes, within its share of the time that is left. */
static tg_status solve(tg_learner *learner, size_t block, size_t blocks, tg_error *error) {
    const tg_task *task = learner->task;
    int64_t epochs = task->options->epochs ? task->options->epochs : DEFAULT_EPOCHS;
    double now = omp_get_wtime();
    double deadline = now + (learner->deadline - now) / (double)(blocks - block);
    tg_svm_reset(&learner->svm);
    for (int64_t epoch = 1; tg_svm_step(&learner->svm) && epoch < epochs; epoch++) {
        TG_CHECK(tg_progress(task->monitor, learner->stage, block, blocks, error));
        if (omp_get_wtime() > deadline) {
            learner->hurried = true;
            break;
        }
    }
    return tg_progress(task->monitor, learner->stage, block + 1, blocks, error);
}

/* Turns margins into rough logits, which serve as they are when nothing is held out. */
static float logit_scale(const tg_task *task) {
    return task->multi_label ? 3 : 1.25F * (1 + logf((float)task->classes));
}

static void copy_scores(const tg_learner *learner, const tg_sample *sample, size_t first,
                        float *logits) {
    const tg_svm *svm = &learner->svm;
    size_t lanes = TG_MIN(svm->width, sample->classes - first);
    float scale = logit_scale(learner->task);
    for (size_t i = 0; i < learner->labeled; logits += sample->held_out[i++] * sample->classes)
        for (size_t l = 0; sample->held_out[i] && l < lanes; l++)
            logits[first + l] = scale * svm->scores[i * svm->width + l];
}

static size_t block_count(const tg_learner *learner) {
    return TG_CEIL_DIV(learner->task->classes, learner->svm.width);
}

static tg_status learn(tg_learner *learner, const tg_sample *sample, tg_recipe recipe, results out,
                       tg_error *error) {
    tg_svm *svm = &learner->svm;
    TG_CHECK(tg_design_set_lead(&learner->design, &learner->census, learner->texts,
                                (float)recipe.lead_weight, svm->threads, error));
    set_gains(learner, sample, recipe);
    size_t blocks = block_count(learner);
    for (size_t block = 0; block < blocks; block++) {
        size_t first = block * svm->width;
        set_targets(learner, sample, recipe.cost, first);
        TG_CHECK(solve(learner, block, blocks, error));
        if (out.logits)
            copy_scores(learner, sample, first, out.logits);
        if (out.weights)
            tg_fold_weights(svm->design, svm->alpha, svm->gains.gain, out.weights[block],
                            svm->threads);
    }
    return TG_OK;
}

tg_status tg_learn_scores(tg_learner *learner, const tg_sample *sample, tg_recipe recipe,
                          float *logits, tg_error *error) {
    return learn(learner, sample, recipe, (results){.logits = logits}, error);
}

/* Writes a table row's weights to out[blocks x width]. */
TG_VECTORIZED static void gather_row(const tg_learner *learner, const tg_weights *blocks,
                                     size_t row, float scale, float *out) {
    size_t gram_start = learner->census.gram_start, width = learner->svm.width;
    for (size_t first = 0; first < learner->task->classes; first += width, blocks++) {
        tg_lanes lanes =
            row < gram_start
                ? tg_lanes_from(blocks->terms, row)
                : tg_lanes_from(blocks->parts, learner->design.first_gram + row - gram_start);
#pragma omp simd
        for (size_t l = 0; l < width; l++)
            out[first + l] = scale * tg_from_bf16(lanes.numbers[l]);
    }
}

static tg_status fill_table(tg_learner *learner, const tg_weights *blocks, tg_error *error) {
    tg_weight_table *table = &learner->census.table;
    int threads = learner->task->threads;
    size_t stride = (block_count(learner) + 1) * TG_MOST_LANES; /* no two threads share a line */
    float scale = logit_scale(learner->task);
    float *rows;
    TG_CHECK(TG_NEW(rows, (size_t)threads * stride, error));
    gather_row(learner, blocks, 0, scale, rows); /* the constant's */
    memcpy(table->bias, rows, table->classes * sizeof *rows);
#pragma omp parallel for num_threads(threads)
    for (size_t row = 1; row < table->row_count; row++) {
        float *weights = rows + (size_t)omp_get_thread_num() * stride;
        gather_row(learner, blocks, row, scale, weights);
        tg_weight_table_set_weights(table, row, weights);
    }
    free(rows);
    return TG_OK;
}

tg_status tg_learn_table(tg_learner *learner, const tg_sample *sample, tg_recipe recipe,
                         tg_error *error) {
    size_t last = block_count(learner) - 1;
    tg_status status;
    tg_weights *blocks;
    TG_CHECK(TG_NEW(blocks, last + 1, error));
    for (size_t block = 0; block < last; block++)
        TG_TRY(tg_weights_new(&learner->design, learner->svm.width, &blocks[block], error));
    blocks[last] = learner->svm.scratch; /* which nothing overwrites after the last block */
    TG_TRY(learn(learner, sample, recipe, (results){.weights = blocks}, error));
    status = fill_table(learner, blocks, error);
done:
    for (size_t block = 0; block < last; block++)
        tg_weights_free(&blocks[block]);
    free(blocks);
    return status;
}
