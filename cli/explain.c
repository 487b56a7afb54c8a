/* Prints each text with its words coloured by weight, or the library's JSON. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "escape.h"
#include "output.h"
#include "report.h"

enum { LISTED_WORDS = 8, SHADES = 3 };

/* Backgrounds from a terminal's 256 colours, faintest first. Blue and orange survive colour
 * blindness. */
static const int FOR_SHADES[SHADES] = {153, 117, 75}, AGAINST_SHADES[SHADES] = {223, 216, 208};
/* A word with less than this share of the largest weight is neither listed nor coloured. */
static const double LEAST_SHARE = 0.05;

static double largest_weight(const json_t *words) {
    const json_t *last = json_array_get(words, json_array_size(words) - 1);
    return fmax(number_in(json_array_get(words, 0), "weight"), -number_in(last, "weight"));
}

/* 0 for no colour. */
static int shade_of(double weight, double largest) {
    if (!(fabs(weight) > LEAST_SHARE * largest))
        return 0;
    int level = (int)fmin(SHADES * fabs(weight) / largest, SHADES - 1);
    return (weight > 0 ? FOR_SHADES : AGAINST_SHADES)[level];
}

static void put_shaded(buffer *out, tg_text text, int shade) {
    if (shade)
        put_format(out, "\033[38;5;16;48;5;%dm", shade);
    put_visible(out, text);
    put_string(out, shade ? "\033[m" : "");
}

static void put_colored_text(buffer *out, tg_text text, const json_t *words) {
    unsigned char *shades = allocate(text.size, 1); /* of each byte */
    size_t w, s;
    const json_t *word, *span;
    json_array_foreach(words, w, word) {
        int shade = shade_of(number_in(word, "weight"), largest_weight(words));
        json_array_foreach(json_object_get(word, "spans"), s, span) {
            json_int_t start = json_integer_value(json_array_get(span, 0));
            json_int_t end = json_integer_value(json_array_get(span, 1));
            memset(shades + start, shade, (size_t)(end - start));
        }
    }
    for (size_t start = 0, end = 0; start < text.size; start = end) {
        while (end < text.size && shades[end] == shades[start])
            end++;
        put_shaded(out, (tg_text){text.data + start, end - start}, shades[start]);
    }
    free(shades);
}

/* The words come weightiest first, so those against the label are read from the end. */
static void put_word_list(buffer *out, const json_t *words, bool against) {
    size_t count = json_array_size(words), listed = 0;
    for (; listed < count && listed < LISTED_WORDS; listed++) {
        const json_t *word = json_array_get(words, against ? count - 1 - listed : listed);
        double weight = number_in(word, "weight");
        if ((weight < 0) != against || !shade_of(weight, largest_weight(words)))
            break;
        put_string(out, listed ? "  " : against ? "  against  " : "  for      ");
        put_visible(out, text_of(string_in(word, "word")));
        put_format(out, " %+.2f", weight);
    }
    put_string(out, listed ? "\n" : "");
}

static void put_for_reader(buffer *out, const json_t *report, const tg_batch *record, bool color) {
    size_t index;
    const json_t *explanation;
    json_array_foreach(json_object_get(report, "explanations"), index, explanation) {
        const json_t *words = json_object_get(explanation, "words");
        if (record->ids) {
            put_visible(out, *record->ids);
            put_string(out, ": ");
        }
        put_visible(out, text_of(string_in(explanation, "label")));
        put_format(out, " %.1f%%", 100 * number_in(explanation, "confidence"));
        if (*string_in(report, "reason"))
            put_format(out, " (abstains: %s)", string_in(report, "reason"));
        if (json_is_true(json_object_get(report, "truncated")))
            put_string(out, " (the encoder read only the start)");
        if (json_is_true(json_object_get(report, "approximate")))
            put_string(out, " (approximate; --trials sharpens it)");
        put_string(out, "\n  ");
        put_colored_text(out, *record->texts, color ? words : NULL);
        put_char(out, '\n');
        put_word_list(out, words, false);
        put_word_list(out, words, true);
    }
}

/* The library's object, opened by the record's id and text. */
static void put_as_json(buffer *out, const json_t *report, const tg_batch *record) {
    put_char(out, '{');
    if (record->ids) {
        put_string(out, "\"id\":");
        put_json_string(out, *record->ids);
        put_char(out, ',');
    }
    put_string(out, "\"text\":");
    put_json_string(out, *record->texts);
    put_char(out, ',');
    put_json(out, report, JSON_EMBED);
    put_char(out, '}');
}

static tg_status explain_record(const invocation *call, const tg_model *model,
                                const tg_batch *record, output *out, tg_error *error) {
    char *text;
    CHECK(tg_explain(model, *record->texts, call->class_name, call->trials, call->threads, &text,
                     error));
    json_t *report = allocated(json_loads(text, 0, NULL));
    buffer lines = {0};
    const char *no_color = getenv("NO_COLOR");
    if (call->json)
        put_as_json(&lines, report, record);
    else
        put_for_reader(&lines, report, record,
                       isatty(fileno(out->stream)) && !(no_color && *no_color));
    put_char(&lines, '\n');
    tg_status status = output_write(out, lines.data, lines.size, error);
    free(lines.data);
    json_decref(report);
    tg_string_free(text);
    return status;
}

static tg_status explain_file(const invocation *call, const tg_model *model, output *out,
                              tg_error *error) {
    const char *path = call->operands[1] ? call->operands[1] : "-";
    tg_reader *reader;
    CHECK(tg_reader_open(path, call->options, tg_model_columns(model), call->monitor, &reader,
                         error));
    tg_batch record;
    tg_status status;
    for (size_t number = 1;
         (status = tg_reader_next(reader, 1, &record, error)) == TG_OK && record.count; number++) {
        tg_error cause;
        status = explain_record(call, model, &record, out, &cause);
        if (status == TG_OK)
            continue;
        *error = cause;
        if (status == TG_ERROR_FORMAT)
            fail(error, status, "%s, record %zu: %s", is_standard(path) ? "standard input" : path,
                 number, cause.message);
        break;
    }
    tg_reader_free(reader);
    return status;
}

static tg_status run_explain(const invocation *call, tg_error *error) {
    CHECK(check_distinct(call->output, call->operands[0], error));
    CHECK(check_distinct(call->output, call->operands[1], error));
    tg_model *model;
    CHECK(tg_model_load_with(call->operands[0], call->options, &model, error));
    output out;
    tg_status status = output_open(call->output, &out, error);
    if (status == TG_OK)
        status = output_close(&out, explain_file(call, model, &out, error), error);
    tg_model_free(model);
    return status;
}

const command explain_command = {
    .name = "explain",
    .bit = EXPLAIN,
    .synopsis = "MODEL [DATA]",
    .summary = "Show the words that moved each prediction",
    .details = "A word's weight is how far the label's log-odds fall when the word is left out. A "
               "terminal shows\nwords for the label in blue and words against it in orange. DATA "
               "is read as by predict.\n\n"
               "  echo 'I was charged twice' | textgraft explain tickets.tg\n"
               "  textgraft explain tickets.tg new.csv --id ticket --class billing --json",
    .setting_groups = "reading",
    .fewest_operands = 1,
    .most_operands = 2,
    .run = run_explain,
};
