#include "api/scan.h"

#include "base/memory.h"
#include "base/monitor.h"

enum { BATCH_TEXTS = 1024 };

tg_status tg_scan(const tg_scanner *scanner, const tg_text *texts, size_t count, tg_error *error) {
    tg_prediction *predictions = NULL;
    float *probabilities = NULL;
    size_t truncated = 0;
    tg_status status;
    TG_TRY(TG_NEW(predictions, BATCH_TEXTS, error));
    TG_TRY(TG_NEW(probabilities, BATCH_TEXTS * tg_model_class_count(scanner->model), error));
    for (size_t first = 0; first < count; first += BATCH_TEXTS) {
        tg_scanned batch = {first, TG_MIN(BATCH_TEXTS, count - first), predictions, probabilities};
        TG_TRY(tg_progress(scanner->monitor, scanner->stage, first, count, error));
        TG_TRY(tg_predict(scanner->model, texts + first, batch.count, scanner->threads, predictions,
                          probabilities, error));
        TG_TRY(scanner->visit(scanner->context, &batch, error));
        for (size_t i = 0; i < batch.count; i++)
            truncated += predictions[i].truncated;
    }
    if (truncated)
        tg_note(scanner->monitor, TG_TRUNCATION_NOTE, truncated, count);
done:
    free(predictions);
    free(probabilities);
    return status;
}
