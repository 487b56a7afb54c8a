/* What a method provides. Fitting writes arrays into an archive and prediction reads only those
 * arrays, so a model behaves the same before it is saved and after it is loaded. */
#pragma once

#include "base/lists.h"
#include "base/options.h"
#include "store/archive.h"
#include "text/vocabulary.h"

/* Texts run: training, then validation, then unlabelled. */
typedef struct {
    const tg_text *texts;
    size_t train_count, valid_count, unlabeled_count; /* only train_count is never 0 */
    const tg_text *paraphrases; /* [train_count, TG_PARAPHRASES], empty for none; or NULL */
    tg_lists labels;            /* class ids of the training and validation texts */
    size_t classes;             /* at least 2 */
    bool multi_label;           /* else every list holds exactly one id */
    bool valid_given;           /* the user's own file: choose on it, never train on it */
    const tg_options *options;  /* with the method's preset applied */
    const tg_monitor *monitor;
    int threads; /* positive */
} tg_task;

void tg_task_free(tg_task *task);

/* What a method says of some texts. */
typedef struct {
    float *logits; /* [texts, classes]: for a softmax, or for sigmoids if multi-label */
    float *known;  /* [texts]: the share of each text that the model knows; 0 if none or empty */
    bool *cut;     /* [texts], optional and zeroed: set where an encoder stops before the end */
} tg_scores;

static inline tg_scores tg_scores_from(tg_scores scores, size_t first, size_t classes) {
    return (tg_scores){scores.logits + first * classes, scores.known + first,
                       scores.cut ? scores.cut + first : NULL};
}

/* Scores of labelled texts, each from weights that were not trained on it. They calibrate the
 * model. The method allocates the arrays and the caller frees them, even after a failure. */
typedef struct {
    size_t count;
    size_t *index; /* [count]: positions in the task's texts */
    tg_scores scores;
} tg_held_out;

void tg_held_out_free(tg_held_out *held_out);

/* The vectors of an opened model. Like scoring, both functions are safe from many threads. */
struct tg_embedder {
    void *state;
    size_t width;
    tg_status (*embed)(void *state, const tg_text *texts, size_t count, int threads, float *vectors,
                       tg_error *error);

    const tg_vocabulary *words; /* NULL if there are no word vectors */
    size_t word_width;
    /* The vectors are these rows, [words, word_width], or else the function copies them. */
    const float *word_vectors;
    tg_status (*embed_words)(void *state, size_t first, size_t count, float *vectors,
                             tg_error *error);
};

typedef struct {
    const char *device;
    size_t classes;
    bool multi_label;
} tg_opening;

typedef struct {
    tg_status (*fit)(const tg_task *task, tg_archive *archive, tg_held_out *held_out,
                     tg_error *error);
    /* Checks the arrays, which may come from a stranger's file. The archive outlives the state. */
    tg_status (*open)(const tg_archive *archive, const tg_opening *opening, void **state,
                      tg_error *error);
    /* Safe from many threads at once. A text's scores do not depend on the other texts. */
    tg_status (*score)(void *state, const tg_text *texts, size_t count, int threads,
                       tg_scores scores, tg_error *error);
    void (*close)(void *state);
    tg_embedder (*embedder)(void *state);
    /* Whether scoring runs a pretrained encoder. NULL if the family has none. */
    bool (*has_encoder)(void *state);
    bool any_device;       /* else it ignores the setting `device`, and runs on the CPU */
    bool resumes;          /* from the setting `checkpoint` */
    bool may_lose_to_fast; /* it is slow, and holds out just the validation texts */
} tg_family;

/* A value of --method: a family, and the settings that it changes from their defaults. */
typedef struct {
    const char *name;
    const tg_family *family;
    const char *preset;   /* for tg_options_preset */
    const char *paper;    /* what preset=paper changes after that; NULL if it has no such preset */
    size_t most_held_out; /* if positive, the default valid_share takes no more texts */
} tg_method;

/* Each list ends with a NULL name. */
extern const tg_method tg_linear_methods[];
extern const tg_method tg_neural_methods[];
extern const tg_method tg_gtpm_methods[];
extern const tg_method tg_best_methods[];

/* Finds the setting `method`, and applies its presets to the settings that were not given. */
TG_MUST_USE tg_status tg_choose_method(tg_options *options, const tg_method **method,
                                       tg_error *error);

/* Trains `method` on `task`, with its presets over `options`. */
TG_MUST_USE tg_status tg_fit_method(const tg_task *task, const char *method, tg_options *options,
                                    tg_archive *archive, tg_held_out *held_out, tg_error *error);

/* NULL if there is no method of this name. */
const tg_method *tg_find_method(const char *name);

/* Fails unless the method can run on `device`. */
TG_MUST_USE tg_status tg_check_device(const tg_method *method, const char *device, tg_error *error);
