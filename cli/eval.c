#include "escape.h"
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

static tg_status evaluate(const invocation *call, const tg_model *model, char **report,
                          tg_error *error) {
    tg_dataset *data;
    CHECK(tg_model_label_rules(model, call->options, error));
    CHECK(tg_dataset_read(call->operands[1], TG_LABELS_REQUIRED, call->options,
                          tg_model_columns(model), call->monitor, &data, error));
    tg_status status = tg_evaluate(model, data, call->threads, call->monitor, report, error);
    tg_dataset_free(data);
    return status;
}

static tg_status run_eval(const invocation *call, tg_error *error) {
    tg_model *model;
    char *report = NULL;
    CHECK(tg_model_load(call->operands[0], &model, error));
    tg_status status = evaluate(call, model, &report, error);
    if (status == TG_OK)
        print_report(call, json_loads(report, 0, NULL), print_evaluation);
    tg_string_free(report);
    tg_model_free(model);
    return status;
}

const command eval_command = {
    .name = "eval",
    .bit = EVAL,
    .synopsis = "MODEL DATA",
    .summary = "Score a model on labelled texts",
    .details = "Use texts that it was not trained on. A label unseen in training counts as an "
               "error.\n\n"
               "  textgraft eval tickets.tg last-week.csv",
    .setting_groups = "reading",
    .fewest_operands = 2,
    .most_operands = 2,
    .run = run_eval,
};
