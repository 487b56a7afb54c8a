/* Lists rows for a person to look at: doubtful labels, or the texts to label next. Each row is made
 * as a JSON object, and written as that or as the cells of a table. */
#include <math.h>
#include <stdlib.h>

#include "escape.h"
#include "output.h"
#include "progress.h"
#include "records.h"
#include "report.h"

enum { DEFAULT_PICKS = 100 };

typedef struct {
    const invocation *call;
    tg_dataset *data, *pool;
    tg_model *model;
    char separator, joiner; /* as in a record_format */
    buffer rows;
} auditing;

/* ---- Rows ---- */

static void put_value_cell(auditing *run, const json_t *value) {
    buffer cell = {0};
    put_bytes(&cell, json_is_string(value) ? json_string_value(value) : "",
              json_string_length(value));
    if (json_is_number(value))
        put_format(&cell, json_is_real(value) ? "%.6f" : "%.0f", json_number_value(value));
    for (size_t i = 0; i < json_array_size(value); i++) {
        put_bytes(&cell, &run->joiner, i > 0);
        put_string(&cell, json_string_value(json_array_get(value, i)));
    }
    put_cell(&run->rows, (tg_text){cell.data, cell.size}, run->separator);
    free(cell.data);
}

/* A row is the record's line and id, then `middle`, which is released, then the record's text. */
static void put_row(auditing *run, const tg_dataset *data, size_t index, json_t *middle) {
    const tg_text *ids = tg_dataset_ids(data), text = tg_dataset_texts(data)[index];
    json_t *row = allocated(json_pack("{s:I}", "line", (json_int_t)tg_dataset_line(data, index)));
    if ((ids && json_object_set_new(row, "id", json_stringn(ids[index].data, ids[index].size))) ||
        json_object_update_new(row, middle) ||
        json_object_set_new(row, "text", json_stringn(text.data, text.size)))
        allocated(NULL);
    const char *key;
    json_t *value;
    if (run->separator) {
        json_object_foreach(row, key, value) {
            put_value_cell(run, value);
            put_char(&run->rows, run->separator);
        }
        run->rows.size--;
    } else {
        put_json(&run->rows, row, 0);
    }
    put_char(&run->rows, '\n');
    json_decref(row);
}

/* `middle` names the columns between the id and the text, joined by commas. */
static void put_column_names(auditing *run, const char *middle) {
    if (!run->separator)
        return;
    put_format(&run->rows, "line,%s%s,text\n", run->call->with_ids ? "id," : "", middle);
    for (char *comma = run->rows.data; (comma = strchr(comma, ','));)
        *comma++ = run->separator;
}

static json_t *six_places(float value) {
    return json_real(round(value * 1e6) / 1e6);
}

/* ---- Doubtful labels ---- */

/* A text's labels, less `remove` and with `add`: a list if texts may have several. */
static json_t *describe_labels(const tg_dataset *data, size_t index, int32_t remove, int32_t add) {
    const int32_t *labels;
    size_t count = tg_dataset_labels(data, index, &labels);
    if (!tg_dataset_is_multi_label(data))
        return json_string(tg_dataset_class_name(data, (size_t)(add < 0 ? *labels : add)));
    json_t *names = json_array();
    for (size_t i = 0; i <= count; i++) {
        int32_t label = i < count ? labels[i] : add;
        if (label >= 0 && label != remove &&
            json_array_append_new(names, json_string(tg_dataset_class_name(data, (size_t)label))))
            allocated(NULL);
    }
    return names;
}

static json_t *describe_finding(const tg_dataset *data, tg_finding finding) {
    bool disputed = finding.remove >= 0 || finding.add >= 0;
    bool conflicts = finding.conflict != TG_NO_CONFLICT;
    /* clang-format off */
    return json_pack("{s:o, s:o, s:o, s:o}",
        tg_dataset_is_multi_label(data) ? "labels" : "label",
            describe_labels(data, finding.index, -1, -1),
        "suggested",
            disputed ? describe_labels(data, finding.index, finding.remove, finding.add) : json_null(),
        "doubt", six_places(finding.doubt),
        "conflict_line",
            conflicts ? json_integer((json_int_t)tg_dataset_line(data, finding.conflict)) : json_null());
    /* clang-format on */
}

static tg_status list_findings(auditing *run, tg_error *error) {
    const invocation *call = run->call;
    size_t count = 0, disputed = 0, conflicts = 0;
    tg_finding *findings = allocate(tg_dataset_size(run->data), sizeof *findings);
    tg_status status = tg_audit(run->data, call->options, call->monitor, findings, &count, error);
    put_column_names(run, tg_dataset_is_multi_label(run->data)
                              ? "labels,suggested,doubt,conflict_line"
                              : "label,suggested,doubt,conflict_line");
    for (size_t i = 0; i < count; i++) {
        disputed += findings[i].remove >= 0 || findings[i].add >= 0;
        conflicts += findings[i].conflict != TG_NO_CONFLICT;
        if (!call->limit || i < call->limit)
            put_row(run, run->data, findings[i].index, describe_finding(run->data, findings[i]));
    }
    if (status == TG_OK)
        note(call->monitor,
             "rows whose label the model disputes: %zu; with a conflicting copy: %zu", disputed,
             conflicts);
    free(findings);
    return status;
}

/* ---- Texts to label next ---- */

static tg_status list_picks(auditing *run, tg_error *error) {
    const invocation *call = run->call;
    size_t count = call->limit ? call->limit : DEFAULT_PICKS;
    if (count > TG_MOST_PICKS)
        return fail(error, TG_ERROR_ARGUMENT, "with --unlabeled, --limit is at most %d",
                    TG_MOST_PICKS);
    CHECK(tg_dataset_read_all(call->unlabeled, TG_LABELS_IGNORED, call->options,
                              &tg_dataset_layout(run->data)->columns, call->monitor, &run->pool,
                              error));
    CHECK(tg_train(run->data, NULL, NULL, call->options, call->monitor, &run->model, error));
    tg_pick *picks = allocate(count, sizeof *picks);
    tg_status status = tg_pick_to_label(run->model, run->data, run->pool, call->threads,
                                        call->monitor, picks, &count, error);
    put_column_names(run, "suggested,uncertainty");
    for (size_t i = 0; status == TG_OK && i < count; i++)
        put_row(run, run->pool, picks[i].index,
                json_pack("{s:s, s:o}", "suggested",
                          tg_model_class_name(run->model, (size_t)picks[i].label), "uncertainty",
                          six_places(picks[i].uncertainty)));
    if (status == TG_OK)
        note(call->monitor, "picked %zu of the %zu texts", count, tg_dataset_size(run->pool));
    free(picks);
    return status;
}

static tg_status audit(auditing *run, output *out, tg_error *error) {
    const invocation *call = run->call;
    CHECK(tg_dataset_read_all(call->operands[0], TG_LABELS_REQUIRED, call->options, NULL,
                              call->monitor, &run->data, error));
    unsigned used = 0;
    for (size_t c = 0; c < tg_dataset_class_count(run->data); c++)
        used |= joiners_in(tg_dataset_class_name(run->data, c));
    run->joiner = unused_joiner(used);
    CHECK((call->unlabeled ? list_picks : list_findings)(run, error));
    progress_erase();
    return output_write(out, run->rows.data, run->rows.size, error);
}

static tg_status run_audit(const invocation *call, tg_error *error) {
    auditing run = {call};
    output out;
    CHECK(choose_separator(call, &run.separator, error));
    CHECK(check_inputs(call, error));
    CHECK(output_open(call->output, &out, error));
    tg_status status = output_close(&out, audit(&run, &out, error), error);
    free(run.rows.data);
    tg_model_free(run.model);
    tg_dataset_free(run.data);
    tg_dataset_free(run.pool);
    return status;
}

const command audit_command = {
    .name = "audit",
    .bit = AUDIT,
    .synopsis = "DATA",
    .summary = "List labels that are likely wrong, or texts to label next",
    .details = "Each text is judged by a model trained without it; the most doubtful come first. "
               "Copies of a text\nwith different labels are listed too. The settings of train "
               "apply.\n\n"
               "  textgraft audit tickets.csv --id ticket -o doubtful.csv\n"
               "  textgraft audit tickets.csv --unlabeled inbox.csv --limit 200 -o next.csv",
    .setting_groups = "reading",
    .fewest_operands = 1,
    .most_operands = 1,
    .run = run_audit,
};
