#include "report.h"

#include <errno.h>

#include "progress.h"

void print_report(const invocation *call, json_t *report, void (*print_text)(json_t *report)) {
    allocated(report);
    progress_erase();
    if (call->json) {
        size_t flags = JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9);
        if (json_dumpf(report, stdout, flags) != 0 && !ferror(stdout))
            allocated(NULL);
        putchar('\n');
    } else {
        print_text(report);
    }
    json_decref(report);
}

static int put_piece(const char *piece, size_t size, void *out) {
    put_bytes(out, piece, size);
    return 0;
}

void put_json(buffer *out, const json_t *json, size_t flags) {
    flags |= JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9);
    if (json_dump_callback(json, put_piece, out, flags) != 0)
        allocated(NULL);
}

json_t *description_of(const tg_model *model) {
    return allocated(json_loads(tg_model_description(model), 0, NULL));
}

json_t *file_name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    errno = 0;
    json_t *name = json_string(slash ? slash + 1 : path);
    return errno == ENOMEM ? allocated(name) : name;
}

double number_in(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

const char *string_in(const json_t *object, const char *key) {
    const char *string = json_string_value(json_object_get(object, key));
    return string ? string : "";
}

void print_name(const char *name) {
    printf("%-19s", name);
}

void print_scores(const json_t *scores, bool multi_label) {
    const json_t *interval = json_object_get(scores, "accuracy_interval");
    print_name(multi_label ? "all labels right" : "accuracy");
    printf("%.2f%% (95%% interval %.2f to %.2f)\n", 100 * number_in(scores, "accuracy"),
           100 * json_number_value(json_array_get(interval, 0)),
           100 * json_number_value(json_array_get(interval, 1)));
    print_name("micro F1");
    printf("%.2f%%\n", 100 * number_in(scores, "micro_f1"));
    print_name("macro F1");
    printf("%.2f%%\n", 100 * number_in(scores, "macro_f1"));
    print_name("calibration error");
    printf("%.3f\n", number_in(scores, "calibration_error"));
    print_name("answered");
    printf("%.2f%%, with precision %.2f%%\n", 100 * number_in(scores, "answered_share"),
           100 * number_in(scores, "answered_precision"));
}
