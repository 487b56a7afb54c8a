#include "records.h"

#include <stdlib.h>

#include "escape.h"
#include "output.h"

tg_status choose_separator(const invocation *call, char *separator, tg_error *error) {
    static const named_format formats[] = {{"tsv", '\t'}, {"csv", ','}, {"jsonl", 0},
                                           {"ndjson", 0}, {"json", 0},  {NULL}};
    int chosen;
    CHECK(choose_format(call, formats, "tsv, csv or jsonl", &chosen, error));
    *separator = (char)chosen;
    return TG_OK;
}

static const char JOINERS[] = ",;|";

unsigned joiners_in(const char *label) {
    return (strchr(label, JOINERS[0]) ? 1U : 0) | (strchr(label, JOINERS[1]) ? 2U : 0);
}

char unused_joiner(unsigned used) {
    return JOINERS[!(used & 1) ? 0 : !(used & 2) ? 1 : 2];
}

static void put_value(buffer *out, const record_format *format, tg_text text) {
    if (format->separator)
        put_cell(out, text, format->separator);
    else
        put_json_string(out, text);
}

record_format record_format_new(const tg_model *model, const invocation *call, char separator) {
    size_t classes = tg_model_class_count(model);
    record_format format = {.model = model,
                            .classes = classes,
                            .top_k = call->top_k < classes ? call->top_k : classes,
                            .multi_label = tg_model_is_multi_label(model),
                            .with_ids = call->with_ids,
                            .separator = separator,
                            .labels = allocate(classes, sizeof(buffer))};
    unsigned used = 0;
    for (size_t c = 0; c < classes; c++) {
        used |= joiners_in(tg_model_class_name(model, c));
        buffer_grow(&format.labels[c], 0);
        put_value(&format.labels[c], &format, text_of(tg_model_class_name(model, c)));
    }
    format.joiner = unused_joiner(used);
    return format;
}

void record_format_free(record_format *format) {
    for (size_t c = 0; c < format->classes; c++)
        free(format->labels[c].data);
    free(format->labels);
}

typedef struct {
    buffer *out, joined;
    int32_t *ranking; /* [classes] */
} record_writer;

static void put_label(buffer *out, const record_format *format, int32_t label) {
    put_bytes(out, format->labels[label].data, format->labels[label].size);
}

/* Six decimals, many times faster than printf. */
static void put_probability(buffer *out, float probability) {
    char digits[] = "0.000000";
    uint32_t millionths = (uint32_t)((double)probability * 1e6 + 0.5);
    for (size_t place = sizeof digits - 2; place > 1; place--, millionths /= 10)
        digits[place] = (char)('0' + millionths % 10);
    digits[0] = (char)('0' + millionths);
    put_bytes(out, digits, sizeof digits - 1);
}

void put_header(buffer *out, const record_format *format) {
    if (format->separator != ',')
        return;
    put_string(out, format->with_ids ? "id," : "");
    put_string(out, format->multi_label ? "labels" : "label");
    put_string(out, ",confidence,abstain");
    for (size_t rank = 1; rank <= format->top_k; rank++)
        put_format(out, ",label_%zu,confidence_%zu", rank, rank);
    put_char(out, '\n');
}

static void put_joined_labels(record_writer *writer, const record_format *format, int32_t count) {
    buffer *joined = &writer->joined;
    joined->size = 0;
    for (int32_t rank = 0; rank < count; rank++) {
        put_bytes(joined, &format->joiner, rank > 0);
        put_string(joined, tg_model_class_name(format->model, (size_t)writer->ranking[rank]));
    }
    put_cell(writer->out, (tg_text){joined->data, joined->size}, format->separator);
}

static void put_row(record_writer *writer, const record_format *format, const tg_text *id,
                    tg_prediction prediction, const float *probabilities) {
    buffer *out = writer->out;
    if (format->with_ids) {
        put_value(out, format, *id);
        put_char(out, format->separator);
    }
    if (prediction.label_count > 1)
        put_joined_labels(writer, format, prediction.label_count);
    else
        put_label(out, format, prediction.label);
    put_char(out, format->separator);
    put_probability(out, prediction.confidence);
    put_char(out, format->separator);
    if (prediction.abstention != TG_ANSWERED)
        put_string(out, tg_abstention_name(prediction.abstention));
    for (size_t rank = 0; rank < format->top_k; rank++) {
        put_char(out, format->separator);
        put_label(out, format, writer->ranking[rank]);
        put_char(out, format->separator);
        put_probability(out, probabilities[writer->ranking[rank]]);
    }
    put_char(out, '\n');
}

static void put_object(record_writer *writer, const record_format *format, const tg_text *id,
                       tg_prediction prediction, const float *probabilities) {
    buffer *out = writer->out;
    put_char(out, '{');
    if (format->with_ids) {
        put_string(out, "\"id\":");
        put_value(out, format, *id);
        put_char(out, ',');
    }
    put_string(out, format->multi_label ? "\"labels\":[" : "\"label\":");
    put_label(out, format, prediction.label);
    for (int32_t rank = 1; rank < prediction.label_count; rank++) {
        put_char(out, ',');
        put_label(out, format, writer->ranking[rank]);
    }
    put_string(out, format->multi_label ? "],\"confidence\":" : ",\"confidence\":");
    put_probability(out, prediction.confidence);
    if (prediction.abstention == TG_ANSWERED) {
        put_string(out, ",\"abstain\":false");
    } else {
        put_string(out, ",\"abstain\":true,\"reason\":");
        put_json_string(out, text_of(tg_abstention_name(prediction.abstention)));
    }
    if (prediction.truncated)
        put_string(out, ",\"truncated\":true");
    for (size_t rank = 0; rank < format->top_k; rank++) {
        put_string(out, rank ? ",{\"label\":" : ",\"top\":[{\"label\":");
        put_label(out, format, writer->ranking[rank]);
        put_string(out, ",\"confidence\":");
        put_probability(out, probabilities[writer->ranking[rank]]);
        put_char(out, '}');
    }
    put_string(out, format->top_k ? "]}\n" : "}\n");
}

size_t count_truncated(const tg_prediction *predictions, size_t count) {
    size_t truncated = 0;
    for (size_t i = 0; i < count; i++)
        truncated += predictions[i].truncated;
    return truncated;
}

void put_records(buffer *out, const record_format *format, const tg_batch *batch,
                 const tg_prediction *predictions, const float *probabilities) {
    record_writer writer = {out, .ranking = calloc(format->classes, sizeof(int32_t))};
    if (!writer.ranking) {
        buffer_fail(out);
        return;
    }
    for (size_t i = 0; i < batch->count; i++) {
        const float *row = probabilities + i * format->classes;
        size_t label_count = (size_t)predictions[i].label_count;
        if (format->top_k || label_count > 1)
            tg_top_classes(row, format->classes,
                           format->top_k > label_count ? format->top_k : label_count,
                           writer.ranking);
        const tg_text *id = format->with_ids ? &batch->ids[i] : NULL;
        (format->separator ? put_row : put_object)(&writer, format, id, predictions[i], row);
    }
    free(writer.joined.data);
    free(writer.ranking);
}
