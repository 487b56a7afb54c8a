#include "escape.h"
#include "html/page.h"
#include "report.h"

enum { PRINTED_CONFUSIONS = 10 };

/* Labels come last on their lines, so that their width in a terminal does not matter. */
static void print_classes(json_t *classes) {
    const char *label;
    json_t *scores;
    puts("\nprecision  recall      F1    texts  label");
    json_object_foreach(classes, label, scores) {
        printf("%8.1f%% %6.1f%% %6.1f%% %8.0f  ", 100 * number_in(scores, "precision"),
               100 * number_in(scores, "recall"), 100 * number_in(scores, "f1"),
               number_in(scores, "support"));
        print_visible(stdout, label);
        puts(json_is_true(json_object_get(scores, "unseen")) ? " (unseen in training)" : "");
    }
}

static void print_confusions(const json_t *confusions) {
    if (json_array_size(confusions))
        puts("\n    texts  commonest confusions: label -> predicted");
    for (size_t i = 0; i < json_array_size(confusions) && i < PRINTED_CONFUSIONS; i++) {
        const json_t *confusion = json_array_get(confusions, i);
        printf("%9.0f  ", number_in(confusion, "count"));
        print_visible(stdout, string_in(confusion, "label"));
        print_line(stdout, " -> ", string_in(confusion, "predicted"));
    }
}

static void print_evaluation(json_t *report) {
    print_name("documents");
    printf("%.0f", number_in(report, "documents"));
    if (number_in(report, "unlabeled") > 0)
        printf(" (and %.0f with no label, not scored)", number_in(report, "unlabeled"));
    putchar('\n');
    print_scores(report, json_is_true(json_object_get(report, "multi_label")));
    print_classes(json_object_get(report, "classes"));
    print_confusions(json_object_get(report, "confusions"));
}

typedef struct {
    output page; /* open if --report names one */
    tg_model *model;
    tg_dataset *data;
    char *text;
    json_t *report;
} evaluation;

static tg_status open_page(const invocation *call, output *page, tg_error *error) {
    if (is_standard(call->page))
        return fail(error, TG_ERROR_ARGUMENT, "--report needs a file, such as report.html");
    CHECK(check_extension(call->page, "--report writes HTML, so name a .html file", error));
    CHECK(check_distinct(call->page, call->operands[0], error));
    CHECK(check_distinct(call->page, call->operands[1], error));
    return output_open(call->page, page, error);
}

static tg_status evaluate(const invocation *call, evaluation *run, tg_error *error) {
    if (call->page)
        CHECK(open_page(call, &run->page, error));
    CHECK(tg_model_load_with(call->operands[0], call->options, &run->model, error));
    CHECK(tg_model_label_rules(run->model, call->options, error));
    CHECK(tg_dataset_read(call->operands[1], TG_LABELS_REQUIRED, call->options,
                          tg_model_columns(run->model), call->monitor, &run->data, error));
    CHECK((call->page ? tg_evaluate_in_detail : tg_evaluate)(run->model, run->data, call->threads,
                                                             call->monitor, &run->text, error));
    run->report = allocated(json_loads(run->text, JSON_ALLOW_NUL, NULL));
    if (call->page)
        CHECK(write_page(call, run->model, run->data, run->report, &run->page, error));
    json_object_del(run->report, "details");
    return TG_OK;
}

static tg_status run_eval(const invocation *call, tg_error *error) {
    evaluation run = {0};
    tg_status status = output_close(&run.page, evaluate(call, &run, error), error);
    if (status == TG_OK)
        print_report(call, json_incref(run.report), print_evaluation);
    json_decref(run.report);
    tg_string_free(run.text);
    tg_dataset_free(run.data);
    tg_model_free(run.model);
    return status;
}

const command eval_command = {
    .name = "eval",
    .bit = EVAL,
    .synopsis = "MODEL DATA",
    .summary = "Score a model on labelled texts",
    .details = "Use texts that it was not trained on. A label unseen in training counts as an "
               "error.\n\n"
               "  textgraft eval tickets.tg last-week.csv\n"
               "  textgraft eval tickets.tg last-week.csv --report report.html",
    .setting_groups = "reading map",
    .fewest_operands = 2,
    .most_operands = 2,
    .run = run_eval,
};
