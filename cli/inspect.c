#include <math.h>
#include <stdlib.h>

#include "escape.h"
#include "report.h"

static void print_field(const char *name, const char *value) {
    print_name(name);
    print_line(stdout, "", *value ? value : "(none)");
}

static void print_columns(const json_t *columns) {
    char *names = allocated(strdup(string_in(columns, "text"))), *rest = names;
    while (rest)
        print_field("text column", strsep(&rest, "\n"));
    free(names);
    print_field("label column", string_in(columns, "label"));
}

/* ---- Data ---- */

static json_t *describe_dataset(const tg_dataset *data, const tg_dataset_summary *summary,
                                const char *graph) {
    json_t *labels = json_object();
    for (size_t c = 0; c < tg_dataset_class_count(data); c++)
        if (json_object_set_new(labels, tg_dataset_class_name(data, c),
                                json_integer((json_int_t)tg_dataset_class_size(data, c))))
            allocated(NULL);
    const tg_layout *layout = tg_dataset_layout(data);
    /* clang-format off */
    return json_pack(
        "{s:s, s:b, s:{s:s, s:s}, s:I, s:I, s:I, s:I, s:I, s:{s:I, s:I, s:f, s:I, s:I}, s:o, s:o}",
        "format", layout->format,
        "header", layout->header,
        "columns",
            "text", layout->columns.text,
            "label", layout->columns.label,
        "documents", (json_int_t)summary->documents,
        "unlabeled", (json_int_t)summary->unlabeled,
        "empty", (json_int_t)summary->empty,
        "duplicates", (json_int_t)summary->duplicates,
        "conflicting", (json_int_t)summary->conflicting,
        "characters",
            "shortest", (json_int_t)summary->characters.shortest,
            "median", (json_int_t)summary->characters.median,
            "mean", summary->characters.mean,
            "percentile_95", (json_int_t)summary->characters.percentile_95,
            "longest", (json_int_t)summary->characters.longest,
        "labels", labels,
        "graph", json_loads(graph, 0, NULL));
    /* clang-format on */
}

static void print_class_sizes(json_t *labels, double labeled) {
    const char *label;
    json_t *count;
    if (json_object_size(labels))
        puts("\n    texts   share  label");
    json_object_foreach(labels, label, count) {
        printf("%9.0f %6.1f%%", json_number_value(count), 100 * json_number_value(count) / labeled);
        print_line(stdout, "  ", label);
    }
}

static void print_degrees(const json_t *bins) {
    static const char bar[] = "########################################";
    size_t index;
    const json_t *bin;
    double most = 1;
    json_array_foreach(bins, index, bin) {
        most = fmax(most, number_in(bin, "words"));
    }
    puts("\n         degree    words");
    json_array_foreach(bins, index, bin) {
        char range[64];
        snprintf(range, sizeof range, index ? "%.0f-%.0f" : "%.0f", number_in(bin, "from"),
                 number_in(bin, "to"));
        double words = number_in(bin, "words");
        printf("%15s %8.0f  %.*s\n", range, words, (int)ceil(words / most * (double)strlen(bar)),
               bar);
    }
}

static void print_hubs(const json_t *hubs) {
    size_t index;
    const json_t *hub;
    puts("\n         degree  hub word");
    json_array_foreach(hubs, index, hub) {
        printf("%15.0f", number_in(hub, "degree"));
        print_line(stdout, "  ", string_in(hub, "word"));
    }
}

static void print_graph(const json_t *graph, double documents) {
    putchar('\n');
    print_name("word graph");
    printf("%.0f words (%.0f isolated), %.0f edges", number_in(graph, "nodes"),
           number_in(graph, "isolated"), number_in(graph, "edges"));
    if (number_in(graph, "documents") < documents)
        printf(", in a sample of %.0f texts", number_in(graph, "documents"));
    putchar('\n');
    if (number_in(graph, "edges") > 0) {
        print_degrees(json_object_get(graph, "degrees"));
        print_hubs(json_object_get(graph, "hubs"));
    }
}

static void print_dataset(json_t *report) {
    const json_t *lengths = json_object_get(report, "characters");
    json_t *labels = json_object_get(report, "labels");
    print_name("format");
    printf("%s%s\n", string_in(report, "format"),
           json_is_true(json_object_get(report, "header")) ? ", with a header" : "");
    print_columns(json_object_get(report, "columns"));
    print_name("documents");
    printf("%.0f (%.0f unlabelled, %.0f empty)\n", number_in(report, "documents"),
           number_in(report, "unlabeled"), number_in(report, "empty"));
    print_name("duplicates");
    printf("%.0f (%.0f with a conflicting label)\n", number_in(report, "duplicates"),
           number_in(report, "conflicting"));
    print_name("characters");
    printf("shortest %.0f, median %.0f, 95th percentile %.0f, longest %.0f\n",
           number_in(lengths, "shortest"), number_in(lengths, "median"),
           number_in(lengths, "percentile_95"), number_in(lengths, "longest"));
    print_name("classes");
    printf("%zu\n", json_object_size(labels));
    print_class_sizes(labels, number_in(report, "documents") - number_in(report, "unlabeled"));
    print_graph(json_object_get(report, "graph"), number_in(report, "documents"));
}

static tg_status inspect_data(const invocation *call, tg_error *error) {
    tg_dataset *data;
    tg_dataset_summary summary;
    char *graph = NULL;
    CHECK(tg_dataset_read(call->operands[0], TG_LABELS_OPTIONAL, call->options, NULL, call->monitor,
                          &data, error));
    tg_status status = tg_dataset_summarize(data, &summary, error);
    if (status == TG_OK)
        status = tg_dataset_describe_graph(data, call->options, &graph, error);
    if (status == TG_OK)
        print_report(call, describe_dataset(data, &summary, graph), print_dataset);
    tg_string_free(graph);
    tg_dataset_free(data);
    return status;
}

/* ---- Models ---- */

static bool is_default(const tg_option_info *setting, const char *value) {
    bool numeric = setting->low < setting->high;
    return numeric ? strtod(value, NULL) == strtod(setting->initial, NULL)
                   : strcmp(value, setting->initial) == 0;
}

static void print_changed_settings(const json_t *settings) {
    const tg_option_info *setting;
    for (size_t i = 0; (setting = tg_option_at(i)); i++) {
        const char *value = json_string_value(json_object_get(settings, setting->name));
        if (!value || is_default(setting, value) || strcmp(setting->name, "method") == 0)
            continue;
        print_name("setting");
        fputs(setting->name, stdout);
        print_line(stdout, "=", value);
    }
}

/* Those of a model from --method best. */
static void print_parts(const json_t *parts) {
    size_t index;
    const json_t *part;
    json_array_foreach(parts, index, part) {
        fputs(index ? "" : "\nweight    alone  without  part\n", stdout);
        printf("%6.2f ", number_in(part, "weight"));
        if (json_object_get(part, "accuracy_alone"))
            printf("%7.1f%% %7.1f%%  ", 100 * number_in(part, "accuracy_alone"),
                   100 * number_in(part, "accuracy_without"));
        else
            printf("%19s", "");
        print_visible(stdout, string_in(part, "method"));
        print_line(stdout, *string_in(part, "encoder") ? " on " : "", string_in(part, "encoder"));
    }
}

static void print_model(json_t *report) {
    const json_t *texts = json_object_get(report, "texts");
    const json_t *held_out = json_object_get(report, "held_out");
    const json_t *labels = json_object_get(report, "labels");
    bool multi_label = json_is_true(json_object_get(report, "multi_label"));
    double threshold = number_in(json_object_get(report, "thresholds"), "answer");

    print_field("method", string_in(report, "method"));
    print_field("made by version", string_in(report, "version"));
    print_columns(json_object_get(report, "columns"));
    print_name("texts");
    printf("%.0f labelled, %.0f from --valid, %.0f unlabelled\n", number_in(texts, "labeled"),
           number_in(texts, "validation"), number_in(texts, "unlabeled"));
    print_changed_settings(json_object_get(report, "settings"));
    if (threshold > 0) {
        print_name("abstains");
        printf(threshold > 1 ? "always\n" : "below confidence %.3f\n", threshold);
    }
    if (number_in(held_out, "documents") > 0) {
        printf("\nOn %.0f held-out texts\n", number_in(held_out, "documents"));
        print_scores(held_out, multi_label);
    }
    print_parts(json_object_get(report, "parts"));
    printf("\n%zu labels%s\n", json_array_size(labels), multi_label ? ", several to a text" : "");
    for (size_t c = 0; c < json_array_size(labels); c++)
        print_line(stdout, "  ", json_string_value(json_array_get(labels, c)));
}

static tg_status inspect_model(const invocation *call, tg_error *error) {
    tg_model *model;
    CHECK(tg_model_load(call->operands[0], &model, error));
    print_report(call, description_of(model), print_model);
    tg_model_free(model);
    return TG_OK;
}

static tg_status run_inspect(const invocation *call, tg_error *error) {
    return (tg_is_model_file(call->operands[0]) ? inspect_model : inspect_data)(call, error);
}

const command inspect_command = {
    .name = "inspect",
    .bit = INSPECT,
    .synopsis = "DATA|MODEL",
    .summary = "Describe a data file or a model",
    .details =
        "For data: the columns chosen, class counts, lengths, duplicates and the word graph.\n"
        "For a model: its method, labels, settings and held-out scores.\n\n"
        "  textgraft inspect tickets.csv",
    .setting_groups = "reading",
    .fewest_operands = 1,
    .most_operands = 1,
    .run = run_inspect,
};
