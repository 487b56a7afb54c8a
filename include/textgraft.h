/* textgraft: train a text classifier, keep it in one file, classify new text.
 *
 * A fallible function returns a tg_status and takes an optional tg_error last. Output handles are
 * set only on success, and every _free accepts NULL. The library never prints, exits or aborts on
 * input. All text is UTF-8. */
#ifndef TEXTGRAFT_H
#define TEXTGRAFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TG_VERSION "0.2.0"
#define TG_API __attribute__((visibility("default")))

/* ---- Errors ---- */

typedef enum {
    TG_OK,
    TG_ERROR_ARGUMENT, /* the call or a setting is wrong */
    TG_ERROR_MEMORY,
    TG_ERROR_IO,     /* a file or a download failed */
    TG_ERROR_FORMAT, /* data, a checkpoint or a model is malformed or unusable */
    TG_ERROR_UNSUPPORTED,
    TG_ERROR_DEVICE,
    TG_ERROR_NUMERIC,
    TG_ERROR_CANCELLED
} tg_status;

typedef struct {
    tg_status status;
    char message[1024];
} tg_error;

/* Borrowed bytes; no terminator is needed. */
typedef struct {
    const char *data;
    size_t size;
} tg_text;

/* ---- Progress ---- */

/* Callbacks run on the calling thread. Either may be NULL, and so may the monitor. */
typedef struct {
    /* A line for the user: the columns chosen, labels merged, an epoch's scores. */
    void (*note)(void *context, const char *message);
    /* `done` of `total` units of a stage are finished. Returning false cancels the work. */
    bool (*progress)(void *context, const char *stage, uint64_t done, uint64_t total);
    void *context;
} tg_monitor;

/* ---- Settings ---- */

typedef struct tg_options tg_options;

typedef struct {
    const char *name;
    const char *group;
    const char *type;    /* "integer", "number", "flag", "choice", "text" or "duration" */
    const char *initial; /* the default, as tg_options_set would take it */
    const char *choices; /* "a|b|c" for a choice, else NULL */
    double low, high;    /* the range of an integer, a number or a duration */
    const char *help;
} tg_option_info;

/* The declared settings, in order; NULL past the last. */
TG_API const tg_option_info *tg_option_at(size_t index);

TG_API tg_status tg_options_new(tg_options **options, tg_error *error);
TG_API tg_status tg_options_set(tg_options *options, const char *name, const char *value,
                                tg_error *error);
/* Whether tg_options_set has set it. */
TG_API bool tg_options_given(const tg_options *options, const char *name);
TG_API void tg_options_free(tg_options *options);

/* ---- Data ----
 *
 * A path may name CSV, TSV, JSON Lines, fastText or plain lines, with or without gzip; "-" is
 * standard input. The settings of the group "reading" apply, and NULL options mean the defaults. */

/* Columns by name, or by number from 1 in a file with no header. Empty means none. */
typedef struct {
    const char *text; /* one column a line; white space inside a name is always a single space */
    const char *label;
} tg_columns;

/* How a file was understood. */
typedef struct {
    const char *name;   /* the path, "standard input" or "memory" */
    const char *format; /* "csv", "tsv", "jsonl", "fasttext", "lines" or "memory" */
    bool header;
    tg_columns columns;
} tg_layout;

/* Streams the texts of a file in constant memory, one for each record, labelled or not. */
typedef struct tg_reader tg_reader;

/* Valid until the reader's next call. */
typedef struct {
    size_t count; /* 0 at the end of the input */
    const tg_text *texts;
    const tg_text *ids; /* NULL unless the setting `id` names a column */
} tg_batch;

/* `preferred`, which may be NULL, holds the columns that a model was trained on: they are used if
 * the file has them and the settings name no others. The monitor must outlive the reader. */
TG_API tg_status tg_reader_open(const char *path, const tg_options *options,
                                const tg_columns *preferred, const tg_monitor *monitor,
                                tg_reader **reader, tg_error *error);
/* Up to `limit` records; fewer if they are long, or if more would mean waiting on a pipe. */
TG_API tg_status tg_reader_next(tg_reader *reader, size_t limit, tg_batch *batch, tg_error *error);
TG_API void tg_reader_free(tg_reader *reader);

/* Texts and their labels, in memory and in the order of their source. Only
 * tg_dataset_augment changes one. */
typedef struct tg_dataset tg_dataset;

typedef enum {
    TG_LABELS_REQUIRED, /* a file without labels is an error; single rows may lack one */
    TG_LABELS_OPTIONAL, /* read if the file has them */
    TG_LABELS_IGNORED
} tg_label_use;

TG_API tg_status tg_dataset_read(const char *path, tg_label_use use, const tg_options *options,
                                 const tg_columns *preferred, const tg_monitor *monitor,
                                 tg_dataset **dataset, tg_error *error);
/* The same, but with one text for each record that a tg_reader would give, even a blank one, and
 * with the records' ids. */
TG_API tg_status tg_dataset_read_all(const char *path, tg_label_use use, const tg_options *options,
                                     const tg_columns *preferred, const tg_monitor *monitor,
                                     tg_dataset **dataset, tg_error *error);
/* Copies its input. Text i has the next label_counts[i] of `labels`, or the next one if
 * `label_counts` is NULL. NULL `labels` leave every text unlabelled. Labels are merged as in a
 * file, but never split, and only a blank one counts as missing. The setting `text` may name the
 * columns that the texts came from, for the model to remember. */
TG_API tg_status tg_dataset_new(const tg_text *texts, size_t count, const tg_text *labels,
                                const size_t *label_counts, const tg_options *options,
                                const tg_monitor *monitor, tg_dataset **dataset, tg_error *error);
TG_API void tg_dataset_free(tg_dataset *dataset);

TG_API const tg_layout *tg_dataset_layout(const tg_dataset *dataset);
TG_API size_t tg_dataset_size(const tg_dataset *dataset);
TG_API const tg_text *tg_dataset_texts(const tg_dataset *dataset);
/* NULL unless tg_dataset_read_all read it and the setting `id` named a column. */
TG_API const tg_text *tg_dataset_ids(const tg_dataset *dataset);
/* The line of its file on which a text's record begins, or its number in memory; both from 1. */
TG_API size_t tg_dataset_line(const tg_dataset *dataset, size_t index);
TG_API bool tg_dataset_is_multi_label(const tg_dataset *dataset);
/* Points `classes` at a text's class numbers, ascending, and returns how many: 0 if unlabelled. */
TG_API size_t tg_dataset_labels(const tg_dataset *dataset, size_t index, const int32_t **classes);

/* Classes are sorted by name, digits by their value, so the order of the rows does not matter. */
TG_API size_t tg_dataset_class_count(const tg_dataset *dataset);
TG_API const char *tg_dataset_class_name(const tg_dataset *dataset, size_t index);
TG_API size_t tg_dataset_class_size(const tg_dataset *dataset, size_t index);

typedef struct {
    size_t documents, unlabeled;
    size_t empty;       /* texts of white space at most */
    size_t duplicates;  /* texts that repeat an earlier one */
    size_t conflicting; /* duplicates labelled differently from the first labelled copy */
    struct {
        size_t shortest, median, percentile_95, longest;
        double mean;
    } characters;
} tg_dataset_summary;

TG_API tg_status tg_dataset_summarize(const tg_dataset *dataset, tg_dataset_summary *summary,
                                      tg_error *error);

/* Describes GTPM's graph of the texts' consecutive words. `report` is a JSON object, to be passed
 * to tg_string_free; docs/command.md lists its keys. */
TG_API tg_status tg_dataset_describe_graph(const tg_dataset *data, const tg_options *options,
                                           char **report, tg_error *error);

/* ---- Paraphrases ----
 *
 * DoubleMix trains on a text's paraphrases. A dataset gets them from its file's columns (the
 * setting `paraphrases`), or by back-translation. */

enum { TG_PARAPHRASES = 2 };

/* [size][TG_PARAPHRASES], where an empty text means none; NULL if the dataset has none at all. */
TG_API const tg_text *tg_dataset_paraphrases(const tg_dataset *dataset);

/* Replaces the dataset's paraphrases by round-trip translations. The settings of the group
 * "translate" apply, with `seed`, `precision`, `device` and `threads`. Finished work is appended to
 * the file `journal`, unless that is NULL, and a later call resumes from it; the caller deletes it.
 * A journal of other texts or settings is refused. */
TG_API tg_status tg_dataset_augment(tg_dataset *dataset, const char *journal,
                                    const tg_options *options, const tg_monitor *monitor,
                                    tg_error *error);

/* ---- Models ---- */

/* A classifier. It never changes, so any number of threads may use one at once. */
typedef struct tg_model tg_model;

/* Trains the setting `method` on `data` and calibrates it. Without `valid`, part of `data` is held
 * out instead. The texts of `unlabeled`, like the rows of `data` that have no label, go into the
 * word graph. Both may be NULL, and so may `options`. The same input gives the same model. */
TG_API tg_status tg_train(const tg_dataset *data, const tg_dataset *valid,
                          const tg_dataset *unlabeled, const tg_options *options,
                          const tg_monitor *monitor, tg_model **model, tg_error *error);
/* Trains as tg_train does, but first `teacher` labels the texts of `unlabeled` and the rows of
 * `data` that have no label. Only true labels calibrate the student: those of `valid`, or else
 * those of `data` that the teacher's training would hold out. A student whose method runs only on
 * the CPU trains there, whatever the setting `device`. */
TG_API tg_status tg_distill(const tg_model *teacher, const tg_dataset *data,
                            const tg_dataset *valid, const tg_dataset *unlabeled,
                            const tg_options *options, const tg_monitor *monitor,
                            tg_model **student, tg_error *error);
/* Replaces `path` in one step: after a failure, a file that was there is as it was. */
TG_API tg_status tg_model_save(const tg_model *model, const char *path, tg_error *error);
/* Whether a model could be saved at `path`: worth asking before training. Changes nothing. */
TG_API tg_status tg_model_check_path(const char *path, tg_error *error);
/* Checks the whole file, which may come from a stranger. */
TG_API tg_status tg_model_load(const char *path, tg_model **model, tg_error *error);
/* The same, onto the setting `device`. A model from tg_train is on the device that trained it. */
TG_API tg_status tg_model_load_with(const char *path, const tg_options *options, tg_model **model,
                                    tg_error *error);
TG_API void tg_model_free(tg_model *model);

/* Whether `path` is a file that begins as a model does. */
TG_API bool tg_is_model_file(const char *path);

/* The strings live as long as the model. */
TG_API size_t tg_model_class_count(const tg_model *model);
TG_API const char *tg_model_class_name(const tg_model *model, size_t index);
TG_API bool tg_model_is_multi_label(const tg_model *model);
/* Whether it runs a pretrained encoder, which is slow and gains from large batches of texts. */
TG_API bool tg_model_has_encoder(const tg_model *model);
/* A JSON object: method, labels, columns, settings, thresholds and held-out scores. */
TG_API const char *tg_model_description(const tg_model *model);

/* Keeps a text of the caller's own with the model, and in its file: the Python package notes the
 * types of the labels there. This alone changes a model, so call it before threads share one. */
TG_API tg_status tg_model_annotate(tg_model *model, const char *annotation, tg_error *error);
/* NULL if there is none. */
TG_API const char *tg_model_annotation(const tg_model *model);

/* To read a file as the training file was read, pass these columns as `preferred`... */
TG_API const tg_columns *tg_model_columns(const tg_model *model);
/* ...and let this copy the model's rules for labels into the settings that you have not given. */
TG_API tg_status tg_model_label_rules(const tg_model *model, tg_options *options, tg_error *error);

/* ---- Prediction ---- */

typedef enum {
    TG_ANSWERED,
    TG_ABSTAIN_EMPTY,   /* nothing but white space */
    TG_ABSTAIN_UNKNOWN, /* nothing that the model knows */
    TG_ABSTAIN_UNSURE   /* below the confidence that the target precision needs */
} tg_abstention;

typedef struct {
    int32_t label;       /* the likeliest class, even where the model abstains */
    int32_t label_count; /* this many of the likeliest classes apply: 1 unless multi-label */
    float confidence;    /* the calibrated probability of `label` */
    tg_abstention abstention;
    int32_t truncated; /* 1 if an encoder stopped before the text's end, at `max_windows`; else 0 */
} tg_prediction;

/* For printf: how many texts were truncated, and of how many. */
#define TG_TRUNCATION_NOTE \
    "warning: the encoder read only the start of %zu of the %zu texts; a model trained with a " \
    "larger max_windows reads more"

/* Fills predictions[count] and, unless it is NULL, probabilities[count][classes]. A row sums to 1
 * unless the model is multi-label. A text's result depends neither on the other texts nor on
 * `threads`, where 0 means every CPU. White space at either end of a text is ignored. */
TG_API tg_status tg_predict(const tg_model *model, const tg_text *texts, size_t count, int threads,
                            tg_prediction *predictions, float *probabilities, tg_error *error);

/* How many threads 0 stands for. */
TG_API int tg_cpu_count(void);

/* Lists the `count` likeliest classes of one row, likeliest first; `count` is at most `classes`. */
TG_API void tg_top_classes(const float *probabilities, size_t classes, size_t count, int32_t *top);

/* "empty", "unknown" or "unsure"; NULL for TG_ANSWERED. */
TG_API const char *tg_abstention_name(tg_abstention abstention);

/* ---- Evaluation ---- */

/* Scores the model on the labelled texts of `data`. `report` is a JSON object, to be passed to
 * tg_string_free; docs/command.md lists its keys. A label unseen in training counts as an error. */
TG_API tg_status tg_evaluate(const tg_model *model, const tg_dataset *data, int threads,
                             const tg_monitor *monitor, char **report, tg_error *error);
/* The same, with a key `details`: the confusion matrix with examples, and the curves of calibration
 * and coverage. docs/report.md describes it. */
TG_API tg_status tg_evaluate_in_detail(const tg_model *model, const tg_dataset *data, int threads,
                                       const tg_monitor *monitor, char **report, tg_error *error);
TG_API void tg_string_free(char *string);

/* ---- Explanation ---- */

/* Weighs each word of a text of at most 1 MiB by classifying the text without it. `label` names the
 * class to explain; NULL means those predicted. `trials` limits the texts classified, and 0 chooses
 * a limit that suits the model and the text. `report` is a JSON object, to be passed to
 * tg_string_free; docs/explain.md lists its keys. */
TG_API tg_status tg_explain(const tg_model *model, tg_text text, const char *label, size_t trials,
                            int threads, char **report, tg_error *error);

/* ---- Better labels ---- */

#define TG_NO_CONFLICT SIZE_MAX

/* A text whose labels deserve a second look. */
typedef struct {
    size_t index;        /* in the dataset */
    float doubt;         /* the model's probability that a label is wrong or missing */
    int32_t remove, add; /* the change of classes that the model suggests; -1 for none */
    size_t conflict;     /* the index of a copy that is labelled differently, or TG_NO_CONFLICT */
} tg_finding;

/* Judges each labelled text by the setting `method`, trained without it: up to ten trainings.
 * `findings` has room for every text, and receives `count` of them, the most doubtful first. */
TG_API tg_status tg_audit(const tg_dataset *data, const tg_options *options,
                          const tg_monitor *monitor, tg_finding *findings, size_t *count,
                          tg_error *error);

#define TG_MOST_PICKS 5000

typedef struct {
    size_t index;      /* in the pool */
    int32_t label;     /* the model's guess */
    float uncertainty; /* 1 for a toss-up, 0 for certainty */
} tg_pick;

/* Picks from `pool` the texts most worth labelling, the best first: those that the model is unsure
 * of and that differ from each other. It passes over texts with no word that the model knows, and
 * copies of those that have a label in `labeled`. `count` is the room in `picks`, at most
 * TG_MOST_PICKS, and becomes the number picked. */
TG_API tg_status tg_pick_to_label(const tg_model *model, const tg_dataset *labeled,
                                  const tg_dataset *pool, int threads, const tg_monitor *monitor,
                                  tg_pick *picks, size_t *count, tg_error *error);

/* ---- Vectors ---- */

/* Turns texts into vectors; docs/embeddings.md says what each method's are. It never changes, so
 * any number of threads may use one at once. */
typedef struct tg_embedder tg_embedder;

/* The model's own embedder, which lives as long as the model and is not freed. */
TG_API const tg_embedder *tg_model_embedder(const tg_model *model);

/* GTPM's embedder, from the word graph of `data`. It reads no labels, and does not keep `data`. */
TG_API tg_status tg_embedder_learn(const tg_dataset *data, const tg_options *options,
                                   const tg_monitor *monitor, tg_embedder **embedder,
                                   tg_error *error);
TG_API void tg_embedder_free(tg_embedder *embedder);

TG_API size_t tg_embedder_width(const tg_embedder *embedder);
/* Fills vectors[count][width]. A text's vector depends neither on the other texts nor on `threads`,
 * where 0 means every CPU. */
TG_API tg_status tg_embed(const tg_embedder *embedder, const tg_text *texts, size_t count,
                          int threads, float *vectors, tg_error *error);

/* How many words have a vector, and how wide it is. TG_ERROR_UNSUPPORTED if the method has none. */
TG_API tg_status tg_embedder_word_shape(const tg_embedder *embedder, size_t *count, size_t *width,
                                        tg_error *error);
/* A word as the method spells it, which may be a stem; empty past the last. */
TG_API tg_text tg_embedder_word(const tg_embedder *embedder, size_t index);
/* Fills vectors[count][width of a word] with the vectors of the words from `first`. */
TG_API tg_status tg_embed_words(const tg_embedder *embedder, size_t first, size_t count,
                                float *vectors, tg_error *error);

/* ---- Maps ----
 *
 * The settings `perplexity`, `map_points`, `seed` and `threads` apply, and NULL options mean the
 * defaults. */

typedef struct {
    float x, y;
} tg_point;

/* Chooses which of `count` things a map shows: all, or a random `map_points` of them. Writes their
 * positions, ascending, to chosen[count], and returns how many. */
TG_API size_t tg_map_sample(size_t count, const tg_options *options, size_t *chosen);

/* Fills points[count] with the t-SNE map of vectors[count][width], of which there are at most
 * 100,000. The map does not depend on the thread count. */
TG_API tg_status tg_map_vectors(const float *vectors, size_t count, size_t width,
                                const tg_options *options, const tg_monitor *monitor,
                                tg_point *points, tg_error *error);

#ifdef __cplusplus
}
#endif
#endif
