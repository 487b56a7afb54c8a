#include "method/linear/learner.h"

#include <math.h>
#include <omp.h>

#include "base/memory.h"
#include "base/monitor.h"

enum { DEFAULT_EPOCHS = 60, MOST_WEIGHTS = 1 << 27 };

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
    float *logits;  /* [held-out texts, classes] */
    float *weights; /* [table rows, classes] */
} results;

static tg_status gather_texts(tg_learner *learner, size_t *count, tg_error *error) {
    const tg_task *task = learner->task;
    size_t given = task->train_count + task->valid_count;
    learner->labeled = task->valid_given ? task->train_count : given;
    *count = learner->labeled + task->unlabeled_count;
    TG_CHECK(TG_NEW(learner->texts, *count, error));
    memcpy(learner->texts, task->texts, learner->labeled * sizeof(tg_text));
    memcpy(learner->texts + learner->labeled, task->texts + given,
           task->unlabeled_count * sizeof(tg_text));
    return TG_OK;
}

static tg_status weigh_words(tg_learner *learner, tg_error *error) {
    const tg_csr *holders = &learner->design.terms_transposed;
    TG_CHECK(TG_NEW(learner->word_mass, learner->design.first_gram, error));
    for (size_t word = 1; word < learner->design.first_gram; word++)
        for (size_t e = holders->start[word]; e < holders->start[word + 1]; e++)
            learner->word_mass[word] += holders->value[e] * holders->value[e];
    return TG_OK;
}

tg_status tg_learner_init(tg_learner *learner, const tg_task *task, tg_error *error) {
    const tg_options *options = task->options;
    *learner = (tg_learner){.task = task, .deadline = INFINITY};
    size_t count;
    TG_CHECK(gather_texts(learner, &count, error));
    tg_reading reading = {options->bigram_weight > 0, options->subword_weight > 0,
                          (float)options->lead_weight};
    size_t max_rows = TG_MIN((size_t)options->max_features, MOST_WEIGHTS / task->classes);
    TG_CHECK(tg_progress(task->monitor, "finding features", 0, 2, error));
    TG_CHECK(tg_census_take(learner->texts, count, task->classes, reading, max_rows,
                            &learner->census, error));
    TG_CHECK(tg_progress(task->monitor, "finding features", 1, 2, error));
    TG_CHECK(tg_design_build(&learner->census, learner->texts, learner->labeled, count, options,
                             task->threads, &learner->design, error));
    TG_CHECK(tg_svm_new(&learner->design, task->threads, &learner->svm, error));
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

static void scale_gains(float *gain, size_t first, size_t last, double factor) {
    for (size_t f = first; f < last; f++)
        gain[f] *= (float)factor;
}

/* A feature's scale is its kind's weight x (divergence^class_weighting + a floor). All are then
 * divided by the usual word's scale, so that `cost` means the same at any power. */
static void set_gains(tg_learner *learner, const tg_sample *sample, tg_recipe recipe) {
    const tg_design *design = &learner->design;
    const tg_options *options = learner->task->options;
    float *gain = learner->svm.gain;
#pragma omp parallel for num_threads(learner->task->threads)
    for (size_t f = 0; f < design->features; f++) {
        float relevance =
            powf(sample->divergence[f], (float)recipe.class_weighting) + relevance_floor;
        gain[f] = relevance * relevance;
    }
    double mass = 0;
    double weighted_mass = 0;
    for (size_t word = 1; word < design->first_gram; word++) {
        mass += learner->word_mass[word];
        weighted_mass += learner->word_mass[word] * gain[word];
    }
    double unit = mass > 0 ? mass / weighted_mass : 1;
    gain[0] = 1;
    scale_gains(gain, 1, design->first_gram, unit);
    scale_gains(gain, design->first_gram, design->first_neighbor,
                unit * pow(options->subword_weight, 2));
    scale_gains(gain, design->first_neighbor, design->first_pair,
                unit * pow(options->graph_weight, 2));
    scale_gains(gain, design->first_pair, design->features, unit * pow(recipe.bigram_weight, 2));
}

static void set_targets(tg_learner *learner, const tg_sample *sample, double cost, size_t first) {
    double classes = (double)sample->classes;
    double member_cost = learner->task->multi_label ? multi_label_member_cost : 1;
    tg_lanes member = {0};
    tg_lanes other = {0};
    cost *= pow(classes / 2, class_count_power);
    for (size_t c = first; c < TG_MIN(first + TG_LANES, sample->classes); c++) {
        double rarity =
            ((double)sample->count / classes + 1) / ((double)sample->class_sizes[c] + 1);
        member.lane[c - first] = (float)(cost * member_cost * pow(rarity, balance_power));
        other.lane[c - first] = (float)-cost;
    }
    tg_sample_mark(sample, learner->labeled, first, &member, &other, learner->svm.target);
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

static void copy_lanes(float *row, size_t classes, size_t first, const tg_lanes *lanes,
                       float scale) {
    for (size_t c = first; c < TG_MIN(first + TG_LANES, classes); c++)
        row[c] = scale * lanes->lane[c - first];
}

static void collect(tg_learner *learner, const tg_sample *sample, size_t first, results out) {
    float scale = logit_scale(learner->task);
    const tg_design *design = &learner->design;
    const tg_census *census = &learner->census;
    tg_svm *svm = &learner->svm;
    size_t classes = sample->classes;
    for (size_t i = 0, row = 0; out.logits && i < learner->labeled; i++)
        if (sample->held_out[i])
            copy_lanes(out.logits + row++ * classes, classes, first, &svm->scores[i], scale);
    if (!out.weights)
        return;
    tg_design_weights(design, svm->alpha, svm->gain, svm->weights, svm->threads);
    const tg_lanes *grams = svm->weights.parts + design->first_gram;
#pragma omp parallel for num_threads(svm->threads)
    for (size_t row = 0; row < census->table.row_count; row++)
        copy_lanes(out.weights + row * classes, classes, first,
                   row < census->gram_start ? &svm->weights.terms[row]
                                            : &grams[row - census->gram_start],
                   scale);
}

static tg_status learn(tg_learner *learner, const tg_sample *sample, tg_recipe recipe, results out,
                       tg_error *error) {
    const tg_task *task = learner->task;
    tg_reading *reading = &learner->census.table.reading;
    if (reading->lead != (float)recipe.lead_weight) {
        reading->lead = (float)recipe.lead_weight;
        TG_CHECK(tg_design_read(&learner->design, &learner->census, learner->texts,
                                learner->labeled, task->threads, error));
    }
    set_gains(learner, sample, recipe);
    size_t blocks = TG_CEIL_DIV(task->classes, TG_LANES);
    for (size_t block = 0; block < blocks; block++) {
        set_targets(learner, sample, recipe.cost, block * TG_LANES);
        TG_CHECK(solve(learner, block, blocks, error));
        collect(learner, sample, block * TG_LANES, out);
    }
    return TG_OK;
}

tg_status tg_learn_scores(tg_learner *learner, const tg_sample *sample, tg_recipe recipe,
                          float *logits, tg_error *error) {
    return learn(learner, sample, recipe, (results){.logits = logits}, error);
}

tg_status tg_learn_table(tg_learner *learner, const tg_sample *sample, tg_recipe recipe,
                         tg_error *error) {
    tg_weight_table *table = &learner->census.table;
    tg_status status;
    float *weights;
    TG_CHECK(TG_NEW(weights, table->row_count * table->classes, error));
    TG_TRY(learn(learner, sample, recipe, (results){.weights = weights}, error));
    memcpy(table->bias, weights, table->classes * sizeof *weights); /* the constant's row */
#pragma omp parallel for num_threads(learner->task->threads)
    for (size_t row = 1; row < table->row_count; row++)
        tg_weight_table_set_weights(table, row, weights + row * table->classes);
done:
    free(weights);
    return status;
}
