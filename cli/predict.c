#include <stdatomic.h>
#include <stdlib.h>

#include "progress.h"
#include "records.h"
#include "stream.h"

typedef struct {
    const record_format *format;
    atomic_size_t *truncated;
} classifier;

static tg_status classify_batch(const void *context, const tg_batch *batch, size_t first,
                                int threads, buffer *out, tg_error *error) {
    (void)first;
    const classifier *job = context;
    const record_format *format = job->format;
    tg_prediction *predictions = allocate(batch->count, sizeof *predictions);
    float *probabilities = allocate(batch->count * format->classes, sizeof *probabilities);
    tg_status status = tg_predict(format->model, batch->texts, batch->count, threads, predictions,
                                  probabilities, error);
    if (status == TG_OK) {
        put_records(out, format, batch, predictions, probabilities);
        *job->truncated += count_truncated(predictions, batch->count);
    }
    free(predictions);
    free(probabilities);
    return status;
}

static tg_status write_predictions(const invocation *call, const record_format *format, output *out,
                                   tg_error *error) {
    const char *path = call->operands[1] ? call->operands[1] : "-";
    tg_reader *reader;
    CHECK(tg_reader_open(path, call->options, tg_model_columns(format->model), call->monitor,
                         &reader, error));
    buffer header = {0};
    put_header(&header, format);
    tg_status status = output_write(out, header.data, header.size, error);
    free(header.data);
    atomic_size_t truncated = 0;
    record_source source = {reader};
    converter job = {classify_batch, &(classifier){format, &truncated}};
    if (status == TG_OK)
        status = stream_records(&source, &job, call->threads, out, error);
    if (status == TG_OK && truncated)
        note(call->monitor, TG_TRUNCATION_NOTE, (size_t)truncated, source.taken);
    tg_reader_free(reader);
    return status;
}

static tg_status run_predict(const invocation *call, tg_error *error) {
    char separator;
    CHECK(choose_separator(call, &separator, error));
    CHECK(check_distinct(call->output, call->operands[0], error));
    CHECK(check_distinct(call->output, call->operands[1], error));
    tg_model *model;
    CHECK(tg_model_load_with(call->operands[0], call->options, &model, error));

    record_format format = record_format_new(model, call, separator);
    output out;
    tg_status status = output_open(call->output, &out, error);
    if (status == TG_OK)
        status = output_close(&out, write_predictions(call, &format, &out, error), error);
    record_format_free(&format);
    tg_model_free(model);
    return status;
}

const command predict_command = {
    .name = "predict",
    .bit = PREDICT,
    .synopsis = "MODEL [DATA]",
    .summary = "Classify new texts",
    .details = "DATA may also be plain lines, and is standard input if left out. Each record gives "
               "one result,\nin order: the label, its probability, and the reason to abstain, if "
               "there is one.\n\n"
               "  echo 'I was charged twice' | textgraft predict tickets.tg\n"
               "  textgraft predict tickets.tg new.csv --id ticket -o routed.csv",
    .setting_groups = "reading",
    .fewest_operands = 1,
    .most_operands = 2,
    .run = run_predict,
};
