/* Fitting gtpm-class. A text would see its own label in the profiles of its words, so the labelled
 * texts are dealt into folds, and each fold is scored by tables made without it. Those scores fit
 * the blend and calibrate the model. The model is the blend of the folds' mean tables. */
#include <omp.h>

#include "base/monitor.h"
#include "graph/succession.h"
#include "kernel/cpu.h"
#include "method/gtpm/blend.h"
#include "method/gtpm/classes.h"
#include "method/gtpm/nodes.h"
#include "method/gtpm/profiles.h"
#include "method/kinship.h"
#include "method/stored_floats.h"
#include "method/supervision.h"

enum {
    FOLDS = 5,
    DEFAULT_PASSES = 8,
    TABLES = TG_TRANSITIONS,  /* the views before this one are tables over the nodes */
    MOST_PAIR_CELLS = 1 << 24 /* pairs x classes: bounds memory when there are many classes */
};

/* Guessed labels deserve a smoother fit than true ones. */
static const float RIDGE = 0.6F, GUESS_RIDGE = 2;

typedef struct {
    const tg_task *task;
    double started;
    tg_gtpm_corpus corpus;
    tg_nodes nodes;
    tg_device *device;
    tg_csr texts;               /* [labelled then unlabelled texts, nodes] */
    tg_csr steps;               /* [words, words] */
    tg_evidence labeled, whole; /* `whole` adds the unlabelled texts, if there is self-training */

    tg_arena arena;
    uint8_t *fold;           /* [labelled texts] */
    float *shares;           /* [classes] */
    float *profiles, *table; /* [nodes, classes]: the current fold's */
    float *scratch;          /* [2 x (words + 1), classes] */
    float *row_sums;         /* [labelled texts, classes]: scratch for the transitions */
    float *mean_tables[TABLES];
    float *mean_profiles;   /* in the archive */
    float *views[TG_VIEWS]; /* [labelled texts, classes] */
} fitting;

/* Deals each class's texts round the folds, in a random order. Near copies stay together. */
static tg_status deal_folds(fitting *f, tg_error *error) {
    const tg_task *task = f->task;
    size_t count = f->corpus.labeled, *order, *eldest, *next;
    TG_CHECK(TG_ARENA_NEW(&f->arena, f->fold, count, error));
    TG_CHECK(TG_ARENA_NEW(&f->arena, order, count, error));
    TG_CHECK(TG_ARENA_NEW(&f->arena, eldest, count, error));
    TG_CHECK(TG_ARENA_NEW(&f->arena, next, task->classes, error));
    TG_CHECK(tg_group_near_copies(&f->labeled.texts, &f->labeled.holders, eldest, error));
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    tg_random random = tg_random_stream((uint64_t)task->options->seed, 1);
    tg_shuffle(&random, order, count);
    for (size_t i = 0; i < count; i++) {
        size_t text = order[i], c = (size_t)tg_list(&task->labels, text)[0];
        if (eldest[text] == text)
            f->fold[text] = (uint8_t)((c + next[c]++) % FOLDS);
    }
    for (size_t text = 0; text < count; text++)
        f->fold[text] = f->fold[eldest[text]];
    return TG_OK;
}

static tg_status allocate_tables(fitting *f, tg_archive *archive, tg_error *error) {
    size_t classes = f->task->classes, cells = f->nodes.count * classes, words = f->nodes.words;
    TG_CHECK(TG_ARENA_NEW(&f->arena, f->shares, classes, error));
    TG_CHECK(TG_ARENA_NEW(&f->arena, f->profiles, cells, error));
    TG_CHECK(TG_ARENA_NEW(&f->arena, f->table, cells, error));
    TG_CHECK(TG_ARENA_NEW(&f->arena, f->scratch, 2 * (words + 1) * classes, error));
    TG_CHECK(TG_ARENA_NEW(&f->arena, f->row_sums, f->corpus.labeled * classes, error));
    for (int v = 0; v < TABLES; v++)
        TG_CHECK(TG_ARENA_NEW(&f->arena, f->mean_tables[v], cells, error));
    for (int v = 0; v < TG_VIEWS; v++)
        TG_CHECK(TG_ARENA_NEW(&f->arena, f->views[v], f->corpus.labeled * classes, error));
    return tg_add_floats(archive, "words.profiles", words + 1, classes, &f->mean_profiles, error);
}

static tg_status prepare(fitting *f, tg_archive *archive, tg_error *error) {
    const tg_task *task = f->task;
    const tg_options *options = task->options;
    size_t labeled = task->train_count + (task->valid_given ? 0 : task->valid_count);
    size_t most_pairs = TG_MIN((size_t)options->word_pairs, MOST_PAIR_CELLS / task->classes);
    TG_CHECK(tg_progress(task->monitor, "training", 0, FOLDS, error));
    TG_CHECK(tg_gtpm_corpus_read(task, labeled, archive, &f->corpus, error));
    TG_CHECK(tg_nodes_fit(&f->corpus, most_pairs, task->threads, archive, error));
    TG_CHECK(tg_nodes_open(archive, &f->nodes, error));
    TG_CHECK(tg_nodes_weigh(&f->nodes, &f->corpus.texts, task->threads, &f->texts, error));
    TG_CHECK(tg_gtpm_graph(&f->corpus, options->directed, &f->steps, error));
    tg_succession_normalize(&f->steps);
    tg_note(task->monitor, "the word graph has %zu words, %zu word pairs and %zu one-way edges",
            f->nodes.words, f->nodes.pairs.count, tg_csr_entries(&f->steps));

    TG_CHECK(tg_cpu_open(TG_ISA_AVX512, task->threads, &f->device, error));
    TG_CHECK(tg_evidence_new(f->device, tg_csr_slice(&f->texts, 0, labeled), task->classes,
                             &f->labeled, error));
    if (task->unlabeled_count && options->self_training)
        TG_CHECK(tg_evidence_new(f->device, f->texts, task->classes, &f->whole, error));
    TG_CHECK(allocate_tables(f, archive, error));
    tg_label_shares(&task->labels, labeled, task->classes, f->shares);
    return deal_folds(f, error);
}

static void hide_fold(fitting *f, size_t fold) {
    const tg_lists *labels = &f->task->labels;
    size_t classes = f->task->classes;
    memset(f->labeled.labels, 0, f->corpus.labeled * classes * sizeof *f->labeled.labels);
    for (size_t d = 0; d < f->corpus.labeled; d++)
        for (size_t k = 0; f->fold[d] != fold && k < tg_list_size(labels, d); k++)
            f->labeled.labels[d * classes + (size_t)tg_list(labels, d)[k]] = 1;
}

static void add_to_mean(const fitting *f, size_t fold, const float *values, size_t count,
                        float *mean) {
#pragma omp parallel for num_threads(f->task->threads)
    for (size_t i = 0; i < count; i++)
        mean[i] = (fold ? mean[i] : 0) + values[i] / FOLDS;
}

/* Scores the fold's texts by the current table, and adds that to the view's mean. */
static void record_table(fitting *f, size_t fold, int view) {
    size_t classes = f->task->classes;
    for (size_t d = 0; d < f->corpus.labeled; d++)
        if (f->fold[d] == fold) {
            tg_csr text = tg_csr_slice(&f->texts, d, d + 1);
            tg_multiply(f->device, &text, f->table, classes, f->views[view] + d * classes);
        }
    add_to_mean(f, fold, f->table, f->nodes.count * classes, f->mean_tables[view]);
}

static void record_transitions(fitting *f, size_t fold) {
    const tg_lists *documents = &f->corpus.texts.documents;
    size_t classes = f->task->classes, size = f->nodes.words * classes;
    const float *shares = f->profiles + (f->nodes.count - 1) * classes;
#pragma omp parallel for num_threads(f->task->threads) schedule(dynamic, 64)
    for (size_t d = 0; d < f->corpus.labeled; d++)
        if (f->fold[d] == fold)
            tg_class_transitions(tg_list(documents, d), tg_list_size(documents, d), f->profiles,
                                 shares, classes, f->row_sums + d * classes,
                                 f->views[TG_TRANSITIONS] + d * classes);
    add_to_mean(f, fold, f->profiles, size, f->mean_profiles);
    add_to_mean(f, fold, shares, classes, f->mean_profiles + size);
}

static size_t passes(const tg_options *options) {
    return options->epochs ? (size_t)options->epochs : DEFAULT_PASSES;
}

/* Whether this fold has used up its part of --time. */
static bool is_late(const fitting *f, size_t fold) {
    double time = f->task->options->time;
    return time > 0 && omp_get_wtime() - f->started > time * (double)(fold + 1) / FOLDS;
}

/* From the current table, guesses the unlabelled texts' labels and learns from them, in turns. */
static tg_status self_train(fitting *f, size_t fold, tg_error *error) {
    const tg_task *task = f->task;
    size_t classes = task->classes, labeled = f->corpus.labeled;
    tg_csr unlabeled = tg_csr_slice(&f->texts, labeled, f->texts.rows);
    float *guesses = f->whole.labels + labeled * classes;
    memcpy(f->whole.labels, f->labeled.labels, labeled * classes * sizeof *guesses);
    for (int64_t round = 0; round < task->options->self_training && !is_late(f, fold); round++) {
        TG_CHECK(tg_progress(task->monitor, "training", fold, FOLDS, error));
        tg_multiply(f->device, &unlabeled, f->table, classes, guesses);
        tg_guess_labels(guesses, unlabeled.rows, classes, f->shares, f->scratch);
        tg_count_profiles(&f->whole, task->options->profile_prior, f->profiles);
        tg_correct_profiles(&f->whole, GUESS_RIDGE, TG_CEIL_DIV(passes(task->options), 2),
                            f->table);
    }
    return TG_OK;
}

static tg_status fit_fold(fitting *f, size_t fold, tg_error *error) {
    const tg_options *options = f->task->options;
    hide_fold(f, fold);
    tg_count_profiles(&f->labeled, options->profile_prior, f->profiles);
    tg_correct_profiles(&f->labeled, RIDGE, is_late(f, fold) ? 1 : passes(options), f->table);
    record_table(f, fold, TG_CORRECTED);
    if (f->whole.labels) {
        TG_CHECK(self_train(f, fold, error));
        record_table(f, fold, TG_SELF_TRAINED);
    }
    tg_walk_profiles(&f->labeled, f->profiles, &f->steps, (size_t)options->profile_steps,
                     f->scratch, f->table);
    record_table(f, fold, TG_WALKED);
    record_transitions(f, fold);
    return tg_progress(f->task->monitor, "training", fold + 1, FOLDS, error);
}

/* Stores the blended table, with the bias in the row of the node that every text holds. */
static tg_status store_blend(fitting *f, tg_archive *archive, float *logits, tg_error *error) {
    size_t classes = f->task->classes, cells = f->nodes.count * classes;
    tg_views views = {f->corpus.labeled, classes, .labels = &f->task->labels};
    for (int v = 0; v < TG_VIEWS; v++)
        views.scores[v] = f->views[v];
    double weights[TG_VIEWS];
    float *table, *transition_weight;
    TG_CHECK(tg_add_floats(archive, "nodes.table", f->nodes.count, classes, &table, error));
    TG_CHECK(tg_add_floats(archive, "transition_weight", 1, 1, &transition_weight, error));
    TG_CHECK(tg_fit_blend(&views, weights, table + cells - classes, logits, error));
#pragma omp parallel for num_threads(f->task->threads)
    for (size_t i = 0; i < cells; i++)
        for (int v = 0; v < TABLES; v++)
            table[i] += (float)weights[v] * f->mean_tables[v][i];
    *transition_weight = (float)weights[TG_TRANSITIONS];
    tg_note(
        f->task->monitor,
        "weights of the views: walked %.2f, corrected %.2f, self-trained %.2f, transitions %.2f",
        weights[TG_WALKED], weights[TG_CORRECTED], weights[TG_SELF_TRAINED],
        weights[TG_TRANSITIONS]);
    return TG_OK;
}

/* The known share that each labelled text would have had if it had been left out. */
static tg_status discount_own_words(fitting *f, float *known, tg_error *error) {
    const tg_lists *documents = &f->corpus.texts.documents;
    size_t *holders;
    TG_CHECK(TG_ARENA_NEW(&f->arena, holders, f->nodes.count, error));
    for (size_t e = 0; e < tg_csr_entries(&f->texts); e++)
        holders[f->texts.column[e]]++;
    for (size_t d = 0; d < f->corpus.labeled; d++) {
        tg_coverage shared = {0, tg_list_size(documents, d)};
        for (size_t at = 0; at < shared.total; at++)
            shared.known += holders[tg_list(documents, d)[at]] > 1;
        known[d] = f->corpus.known[d] * tg_known_share(shared);
    }
    return TG_OK;
}

/* The user's validation texts take the place of the folds' scores. */
static tg_status score_validation(const tg_task *task, const tg_archive *archive,
                                  tg_held_out *held_out, tg_error *error) {
    const tg_family *family = &tg_class_walk_family;
    void *model;
    TG_CHECK(tg_held_out_new(task, task->train_count, task->valid_count, held_out, error));
    TG_CHECK(family->open(archive, &(tg_opening){"cpu", task->classes, task->multi_label}, &model,
                          error));
    tg_status status = family->score(model, task->texts + task->train_count, task->valid_count,
                                     task->threads, held_out->scores, error);
    family->close(model);
    return status;
}

static tg_status fit(fitting *f, tg_archive *archive, tg_held_out *held_out, tg_error *error) {
    const tg_task *task = f->task;
    TG_CHECK(prepare(f, archive, error));
    for (size_t fold = 0; fold < FOLDS; fold++)
        TG_CHECK(fit_fold(f, fold, error));
    if (task->valid_given) {
        float *logits;
        TG_CHECK(TG_ARENA_NEW(&f->arena, logits, f->corpus.labeled * task->classes, error));
        TG_CHECK(store_blend(f, archive, logits, error));
        return score_validation(task, archive, held_out, error);
    }
    TG_CHECK(tg_held_out_new(task, 0, f->corpus.labeled, held_out, error));
    TG_CHECK(store_blend(f, archive, held_out->scores.logits, error));
    return discount_own_words(f, held_out->scores.known, error);
}

tg_status tg_class_walk_fit(const tg_task *task, tg_archive *archive, tg_held_out *held_out,
                            tg_error *error) {
    fitting f = {task, omp_get_wtime()};
    tg_status status = fit(&f, archive, held_out, error);
    tg_gtpm_corpus_free(&f.corpus);
    tg_csr_free(&f.texts);
    tg_csr_free(&f.steps);
    tg_evidence_free(&f.labeled);
    tg_evidence_free(&f.whole);
    tg_device_close(f.device);
    tg_arena_free(&f.arena);
    return status;
}
