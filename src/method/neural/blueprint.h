/* Everything about a neural model but its weights: its shape, and how it reads text. Training
 * writes this into the archive first, then opens it just as a loaded model does. */
#pragma once

#include "base/options.h"
#include "graph/graph.h"
#include "model/encoder_config.h"
#include "model/windows.h"
#include "store/checkpoint.h"
#include "text/subword/tokenizer.h"

typedef struct {
    tg_options options; /* only the settings that prediction needs are set */
    size_t classes;
    bool multi_label;

    tg_tokenizer *tokenizer; /* NULL if there is no encoder */
    tg_encoder_config encoder;
    tg_window_limits limits;

    tg_vocabulary vocabulary;      /* borrowed from the archive, like the two arrays */
    const float *idf, *word_scale; /* NULL if there is no graph network */
} tg_blueprint;

/* `checkpoint` is NULL with no encoder, and `graph` with no graph network. */
TG_MUST_USE tg_status tg_blueprint_store(const tg_options *options, const tg_checkpoint *checkpoint,
                                         const tg_vocabulary *vocabulary, const tg_graph *graph,
                                         tg_archive *archive, tg_error *error);

/* `out` starts zeroed, and is closed even after a failure. `source` is named in messages. */
TG_MUST_USE tg_status tg_blueprint_open(const tg_archive *archive, const char *source,
                                        size_t classes, bool multi_label, tg_blueprint *out,
                                        tg_error *error);
void tg_blueprint_close(tg_blueprint *blueprint);

/* The encoder's input, from `count` texts of `streams` versions each. `out` starts zeroed, and is
 * freed even after a failure. cut[count], which may be NULL, marks the texts that lose their end.
 */
TG_MUST_USE tg_status tg_read_windows(const tg_blueprint *blueprint, const tg_text *texts,
                                      size_t count, size_t streams, int threads, tg_windows *out,
                                      bool *cut, tg_error *error);

/* The tokens in some texts, judged by their bytes, with at most `most` in each. */
double tg_guess_tokens(const tg_text *texts, size_t count, size_t most);

size_t tg_batch_tokens(const tg_options *options);
/* The texts from `first` that are encoded at once. */
tg_windows tg_next_batch(const tg_blueprint *blueprint, const tg_windows *windows, size_t first);

/* The graph network's input: texts as rows over the words. */
typedef struct {
    tg_csr links, bags;
    float *self_loops;
} tg_word_rows;

/* `out` starts zeroed, and is freed even after a failure. `known` may be NULL. */
TG_MUST_USE tg_status tg_read_words(const tg_blueprint *blueprint, const tg_text *texts,
                                    size_t count, int threads, tg_word_rows *out, float *known,
                                    tg_error *error);
void tg_word_rows_free(tg_word_rows *rows);
