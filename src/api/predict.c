#include <string.h>

#include "api/model.h"
#include "base/memory.h"
#include "base/span.h"
#include "base/threads.h"

enum {
    CHUNK_TEXTS = 4096,       /* scored at once, which bounds the scratch memory */
    PARALLEL_SCORES = 1 << 15 /* fewer are calibrated faster than threads can be woken */
};

const tg_text *tg_trim_texts(const tg_text *texts, size_t count, tg_text *trimmed) {
    for (size_t i = 0; i < count; i++)
        trimmed[i] = tg_trim(texts[i]);
    return trimmed;
}

static bool is_blank(tg_text text) {
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.data[i] > ' ')
            return false;
    return true;
}

/* Turns the logits of text i into probabilities and an answer; false if they are not finite. */
static bool answer(const tg_model *model, const tg_text *texts, size_t i, tg_scores scores,
                   tg_prediction *predictions) {
    size_t classes = model->calibration.classes;
    bool blank = is_blank(texts[i]);
    float *row = scores.logits + i * classes, known = blank ? 0 : scores.known[i];
    float largest = tg_calibrate(&model->calibration, row, known);
    predictions[i] = tg_decide(model->thresholds, row, classes, largest, known);
    predictions[i].truncated = scores.cut[i];
    if (blank)
        predictions[i].abstention = TG_ABSTAIN_EMPTY;
    return largest <= 1;
}

static tg_status predict_chunk(const tg_model *model, const tg_text *texts, size_t count,
                               int threads, tg_scores scores, tg_prediction *predictions,
                               tg_error *error) {
    memset(scores.cut, 0, count * sizeof *scores.cut);
    TG_CHECK(model->family->score(model->state, texts, count, threads, scores, error));
    bool sound = true;
    /* OpenMP's own `if` would still make a system call for each lone text. */
    if (count * model->calibration.classes < PARALLEL_SCORES) {
        for (size_t i = 0; i < count; i++)
            sound &= answer(model, texts, i, scores, predictions);
    } else {
#pragma omp parallel for num_threads(threads) reduction(&& : sound)
        for (size_t i = 0; i < count; i++)
            sound &= answer(model, texts, i, scores, predictions);
    }
    if (!sound)
        return tg_fail(error, TG_ERROR_NUMERIC,
                       "%s: the model's scores are not finite; train it again",
                       tg_archive_source(model->archive));
    return TG_OK;
}

tg_status tg_predict(const tg_model *model, const tg_text *texts, size_t count, int threads,
                     tg_prediction *predictions, float *probabilities, tg_error *error) {
    size_t classes = model->calibration.classes, chunk = TG_MIN(count, CHUNK_TEXTS);
    /* The known shares, then the logits if the caller has no room for them. */
    float *scratch = NULL;
    bool cut[CHUNK_TEXTS];
    tg_text *trimmed;
    tg_status status;
    TG_TRY(TG_NEW(trimmed, chunk, error));
    TG_TRY(TG_NEW(scratch, chunk * (probabilities ? 1 : 1 + classes), error));
    for (size_t first = 0; first < count; first += chunk) {
        size_t size = TG_MIN(chunk, count - first);
        tg_scores scores = {probabilities ? probabilities + first * classes : scratch + chunk,
                            scratch, cut};
        TG_TRY(predict_chunk(model, tg_trim_texts(texts + first, size, trimmed), size,
                             tg_thread_count(threads), scores, predictions + first, error));
    }
done:
    free(scratch);
    free(trimmed);
    return status;
}

int tg_cpu_count(void) {
    return tg_thread_count(0);
}
