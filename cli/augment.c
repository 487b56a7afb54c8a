/* The output is written only once every text is translated. Until then the work is kept in a
 * journal beside it, from which the same command resumes. */
#include <stdlib.h>
#include <unistd.h>

#include "escape.h"
#include "output.h"
#include "progress.h"

enum { ID, TEXT, LABEL, FIRST_PARAPHRASE, COLUMNS = FIRST_PARAPHRASE + TG_PARAPHRASES };
static const char *const column_names[COLUMNS] = {"id", "text", "label", "paraphrase_1",
                                                  "paraphrase_2"};

typedef struct {
    const invocation *call;
    char separator; /* between cells; 0 for JSON Lines */
    tg_dataset *data;
    output out;
    char *journal; /* NULL unless the output is a regular file */
} augmenting;

/* ---- Records ---- */

static bool has_column(const tg_dataset *data, size_t column) {
    if (column == ID)
        return tg_dataset_ids(data) != NULL;
    return column != LABEL || tg_dataset_class_count(data) > 0;
}

/* Of a record's labels, the first. */
static tg_text cell_of(const tg_dataset *data, size_t record, size_t column) {
    const int32_t *classes;
    if (column == LABEL)
        return text_of(
            tg_dataset_labels(data, record, &classes) ? tg_dataset_class_name(data, *classes) : "");
    if (column >= FIRST_PARAPHRASE)
        return tg_dataset_paraphrases(data)[record * TG_PARAPHRASES + column - FIRST_PARAPHRASE];
    return (column == ID ? tg_dataset_ids(data) : tg_dataset_texts(data))[record];
}

static void put_label_list(buffer *out, const tg_dataset *data, size_t record) {
    const int32_t *classes;
    size_t count = tg_dataset_labels(data, record, &classes);
    put_char(out, '[');
    for (size_t i = 0; i < count; i++) {
        put_bytes(out, ",", i > 0);
        put_json_string(out, text_of(tg_dataset_class_name(data, classes[i])));
    }
    put_char(out, ']');
}

static void put_json_record(buffer *out, const tg_dataset *data, size_t record) {
    for (size_t column = 0, written = 0; column < COLUMNS; column++) {
        if (!has_column(data, column))
            continue;
        put_format(out, "%c\"%s\":", written++ ? ',' : '{', column_names[column]);
        if (column == LABEL && tg_dataset_is_multi_label(data))
            put_label_list(out, data, record);
        else
            put_json_string(out, cell_of(data, record, column));
    }
    put_string(out, "}\n");
}

/* Between tabs too, CSV's quoting protects whatever needs it: the reader takes one style a file. */
static void put_exact_cell(buffer *out, tg_text text, char separator) {
    for (const char *special = "\"\t\n\r"; *special; special++)
        if (memchr(text.data, *special, text.size))
            separator = ',';
    put_cell(out, text, separator);
}

/* `record` is SIZE_MAX for the header. */
static void put_row(buffer *out, const tg_dataset *data, size_t record, char separator) {
    for (size_t column = 0; column < COLUMNS; column++) {
        if (!has_column(data, column))
            continue;
        put_exact_cell(
            out, record == SIZE_MAX ? text_of(column_names[column]) : cell_of(data, record, column),
            separator);
        put_char(out, column + 1 < COLUMNS ? separator : '\n');
    }
}

static tg_status write_records(augmenting *run, tg_error *error) {
    enum { BYTES_AT_ONCE = 1 << 20 };
    tg_status status = TG_OK;
    buffer bytes = {0};
    size_t count = tg_dataset_size(run->data);
    if (run->separator)
        put_row(&bytes, run->data, SIZE_MAX, run->separator);
    for (size_t record = 0; record < count && status == TG_OK; record++) {
        if (run->separator)
            put_row(&bytes, run->data, record, run->separator);
        else
            put_json_record(&bytes, run->data, record);
        if (bytes.size >= BYTES_AT_ONCE || record + 1 == count) {
            status = output_write(&run->out, bytes.data, bytes.size, error);
            bytes.size = 0;
        }
    }
    free(bytes.data);
    return status;
}

/* ---- Checks, before the long work ---- */

/* Whether a cell is more than quoted, as it is if it holds a formula or a control character.
 */
static bool is_altered(tg_text text, char separator, buffer *scratch) {
    scratch->size = 0;
    put_exact_cell(scratch, text, separator);
    size_t quotes = 2;
    for (size_t i = 0; i < text.size; i++)
        quotes += text.data[i] == '"';
    return scratch->size != text.size + (text.size && *scratch->data == '"' ? quotes : 0);
}

/* The output takes the input's place in training, so it must read back as the same records. */
static tg_status check_table(const augmenting *run, tg_error *error) {
    const tg_dataset *data = run->data;
    if (tg_dataset_is_multi_label(data))
        return fail(error, TG_ERROR_ARGUMENT,
                    "lists of labels need JSON Lines; write a .jsonl file");
    tg_status status = TG_OK;
    buffer scratch = {0};
    for (size_t record = 0; record < tg_dataset_size(data) && status == TG_OK; record++)
        for (size_t column = 0; column < FIRST_PARAPHRASE; column++)
            if (has_column(data, column) &&
                is_altered(cell_of(data, record, column), run->separator, &scratch))
                status = fail(error, TG_ERROR_ARGUMENT,
                              "%s:%zu: the %s starts like a formula or has a control "
                              "character, so a table would have to alter it; write a .jsonl file",
                              tg_dataset_layout(data)->name, tg_dataset_line(data, record),
                              column_names[column]);
    free(scratch.data);
    return status;
}

/* A regular file is only tried now: a kill would leave its unfinished copy behind. */
static tg_status plan_output(augmenting *run, tg_error *error) {
    static const named_format formats[] = {{"jsonl", 0}, {"csv", ','}, {"tsv", '\t'}, {NULL}};
    const invocation *call = run->call;
    int separator;
    CHECK(choose_format(call, formats, "jsonl, csv or tsv", &separator, error));
    run->separator = (char)separator;
    CHECK(check_distinct(call->output, call->operands[0], error));
    CHECK(output_open(call->output, &run->out, error));
    if (!run->out.partial) {
        note(call->monitor, "this run cannot be resumed; one that writes a file with -o can");
        return TG_OK;
    }
    size_t size = strlen(call->output) + sizeof ".partial";
    run->journal = allocate(size, 1);
    snprintf(run->journal, size, "%s.partial", call->output);
    output_close(&run->out, TG_ERROR_CANCELLED, error);
    return TG_OK;
}

static tg_status augment(augmenting *run, tg_error *error) {
    const invocation *call = run->call;
    CHECK(plan_output(run, error));
    CHECK(tg_dataset_read_all(call->operands[0], TG_LABELS_OPTIONAL, call->options, NULL,
                              call->monitor, &run->data, error));
    if (run->separator)
        CHECK(check_table(run, error));
    CHECK(tg_dataset_augment(run->data, run->journal, call->options, call->monitor, error));
    if (!run->journal)
        return write_records(run, error);
    CHECK(output_open(call->output, &run->out, error));
    CHECK(write_records(run, error));
    /* The journal is about to go, so the output must be safe on the disk. */
    return fsync(fileno(run->out.stream)) == 0 ? TG_OK : fail_to_write(call->output, error);
}

static tg_status run_augment(const invocation *call, tg_error *error) {
    double start = seconds_now();
    augmenting run = {call};
    tg_status status = output_close(&run.out, augment(&run, error), error);
    if (status == TG_OK && run.journal) {
        char duration[32];
        format_duration(duration, sizeof duration, seconds_now() - start);
        unlink(run.journal);
        note(call->monitor,
             "wrote %s after %s; the methods that tune an encoder use its paraphrases",
             call->output, duration);
    }
    free(run.journal);
    tg_dataset_free(run.data);
    return status;
}

const command augment_command = {
    .name = "augment",
    .bit = AUGMENT,
    .synopsis = "DATA",
    .summary = "Paraphrase each text twice, by back-translation",
    .details = "Each record is written with its label and the columns paraphrase_1 and "
               "paraphrase_2, which\nDoubleMix uses in training. If a run with -o is "
               "interrupted, the same command resumes it.\n\n"
               "  textgraft augment tickets.csv -o augmented.jsonl\n"
               "  textgraft train augmented.jsonl --method xlgnet -o tickets.tg",
    .setting_groups = "reading translate",
    .fewest_operands = 1,
    .most_operands = 1,
    .run = run_augment,
};
