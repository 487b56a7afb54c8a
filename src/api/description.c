#include "api/description.h"

#include "base/memory.h"
#include "method/findings.h"

static const double Z_95 = 1.959964;

bool tg_is_label_rule(const tg_option_info *info) {
    static const char *const rules[] = {"multi_label", "label_separator", "keep_case",
                                        "missing_labels"};
    for (size_t i = 0; i < TG_COUNT(rules); i++)
        if (tg_is(info->name, rules[i]))
            return true;
    return false;
}

json_t *tg_describe_settings(const tg_options *options) {
    json_t *settings = json_object();
    const tg_option_info *info;
    for (size_t i = 0; (info = tg_option_at(i)); i++) {
        bool reading = tg_is(info->group, "reading");
        bool shapes_nothing = tg_is(info->group, "run") || tg_is(info->group, "map");
        if (reading ? !tg_is_label_rule(info) : shapes_nothing)
            continue;
        char value[TG_OPTION_TEXT_BYTES];
        tg_options_format(options, i, value);
        bool free_text = !reading && tg_is(info->type, "text");
        if (json_object_set_new(settings, info->name,
                                json_string(free_text ? tg_without_path(value) : value))) {
            json_decref(settings);
            return NULL;
        }
    }
    return settings;
}

void tg_json_append(json_t **list, json_t *item) {
    if (json_array_append_new(*list, item)) {
        json_decref(*list);
        *list = NULL;
    }
}

json_t *tg_describe_names(const char *const *names, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        tg_json_append(&list, json_string(names[i]));
    return list;
}

json_t *tg_describe_scores(const tg_tally *tally) {
    size_t documents = tally->documents;
    double accuracy = tg_ratio(tally->exact, documents);
    /* clang-format off */
    return json_pack("{s:I, s:f, s:[f, f], s:f, s:f, s:f, s:f, s:f}",
        "documents", (json_int_t)documents,
        "accuracy", accuracy,
        "accuracy_interval", tg_wilson_bound(accuracy, documents, -Z_95),
                             tg_wilson_bound(accuracy, documents, Z_95),
        "micro_f1", tg_f1(tally->all),
        "macro_f1", tg_macro_f1(tally),
        "calibration_error", tg_calibration_error(tally),
        "answered_share", tg_ratio(tally->answered, documents),
        "answered_precision", tg_precision(tally->in_answers));
    /* clang-format on */
}

tg_status tg_json_to_text(json_t *json, char **text, tg_error *error) {
    char *dumped = json_dumps(json, JSON_REAL_PRECISION(9)); /* enough to restore any float */
    json_decref(json);
    if (!dumped)
        return tg_out_of_memory(error);
    *text = dumped;
    return TG_OK;
}

void tg_string_free(char *string) {
    free(string);
}
