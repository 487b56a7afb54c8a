#include "api/model.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/description.h"
#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"
#include "store/model_file.h"

static tg_status damaged(const tg_model *model, const char *part, tg_error *error) {
    return tg_fail(error, TG_ERROR_FORMAT, "%s: the model's %s is damaged; train it again",
                   tg_archive_source(model->archive), part);
}

static tg_status read_labels(tg_model *model, const json_t *labels, tg_error *error) {
    size_t classes = json_array_size(labels);
    if (classes < 2 || classes > INT32_MAX)
        return damaged(model, "list of labels", error);
    TG_CHECK(TG_NEW(model->class_names, classes, error));
    model->calibration.classes = classes;
    json_t *distinct = json_object();
    tg_status status = TG_OK;
    for (size_t c = 0; c < classes && status == TG_OK; c++) {
        const char *name = model->class_names[c] = json_string_value(json_array_get(labels, c));
        if (!name || json_object_get(distinct, name))
            status = damaged(model, "list of labels", error);
        else if (json_object_set_new(distinct, name, json_null()))
            status = tg_out_of_memory(error);
    }
    json_decref(distinct);
    return status;
}

static bool is_threshold(double value) {
    return value >= 0 && value <= TG_NEVER;
}

static tg_status read_description(tg_model *model, const char *device, tg_error *error) {
    const char *text = tg_archive_text(model->archive, TG_DESCRIPTION_KEY), *method_name;
    json_t *labels;
    int multi_label;
    double answer, label;
    if (text)
        TG_CHECK(tg_json_parse((tg_text){text, strlen(text)}, JSON_REJECT_DUPLICATES,
                               &model->description, NULL, error));
    errno = 0;
    if (!model->description ||
        json_unpack(model->description, "{s:s, s:b, s:o, s:{s:s, s:s}, s:{s:F, s:F}, s:{}}",
                    "method", &method_name, "multi_label", &multi_label, "labels", &labels,
                    "columns", "text", &model->columns.text, "label", &model->columns.label,
                    "thresholds", "answer", &answer, "label", &label, "settings") != 0 ||
        !is_threshold(answer) || !is_threshold(label))
        return errno == ENOMEM ? tg_out_of_memory(error) : damaged(model, "description", error);

    const tg_method *method = tg_find_method(method_name);
    if (!method)
        return tg_fail(error, TG_ERROR_UNSUPPORTED,
                       "%s: this version has no method '%s'; use a newer textgraft",
                       tg_archive_source(model->archive), method_name);
    TG_CHECK(tg_check_device(method, device, error));
    model->family = method->family;
    model->calibration.multi_label = multi_label;
    model->thresholds = (tg_thresholds){(float)answer, multi_label ? (float)label : TG_NEVER};
    return read_labels(model, labels, error);
}

static tg_status read_calibration(tg_model *model, tg_error *error) {
    tg_calibration *calibration = &model->calibration;
    size_t size = tg_calibration_size(calibration->classes, calibration->multi_label);
    const tg_array *array;
    TG_CHECK(
        tg_archive_require(model->archive, TG_CALIBRATION_ARRAY, TG_F32, 1, size, &array, error));
    calibration->parameters = array->data;
    for (size_t i = 0; i < size; i++)
        if (!isfinite(calibration->parameters[i]))
            return damaged(model, "calibration", error);
    return TG_OK;
}

tg_status tg_model_open(tg_archive *archive, const char *device, tg_model **out, tg_error *error) {
    tg_model *model;
    tg_status status = TG_NEW(model, 1, error);
    if (status != TG_OK) {
        tg_archive_free(archive);
        return status;
    }
    model->archive = archive;
    TG_TRY(read_description(model, device, error));
    TG_TRY(read_calibration(model, error));
    tg_opening opening = {device, model->calibration.classes, model->calibration.multi_label};
    TG_TRY(model->family->open(archive, &opening, &model->state, error));
    model->embedder = model->family->embedder(model->state);
    *out = model;
    model = NULL;
done:
    tg_model_free(model);
    return status;
}

tg_status tg_model_load(const char *path, tg_model **model, tg_error *error) {
    return tg_model_load_with(path, NULL, model, error);
}

tg_status tg_model_load_with(const char *path, const tg_options *options, tg_model **model,
                             tg_error *error) {
    tg_archive *archive;
    TG_CHECK(tg_model_file_open(path, &archive, error));
    return tg_model_open(archive, options ? options->device : "cpu", model, error);
}

tg_status tg_model_save(const tg_model *model, const char *path, tg_error *error) {
    return tg_model_file_save(model->archive, path, error);
}

tg_status tg_model_check_path(const char *path, tg_error *error) {
    return tg_file_check_writable(path, error);
}

/* A safetensors file opens with a 64-bit length, then JSON. No text has those four zero bytes. */
bool tg_is_model_file(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false; /* even opening a named pipe would disturb its writer */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    char mark[5];
    bool model = pread(descriptor, mark, sizeof mark, 4) == sizeof mark &&
                 memcmp(mark, "\0\0\0\0{", sizeof mark) == 0;
    close(descriptor);
    return model;
}

void tg_model_free(tg_model *model) {
    if (!model)
        return;
    if (model->state)
        model->family->close(model->state);
    free((void *)model->class_names);
    json_decref(model->description);
    tg_archive_free(model->archive);
    free(model);
}

size_t tg_model_class_count(const tg_model *model) {
    return model->calibration.classes;
}

const char *tg_model_class_name(const tg_model *model, size_t index) {
    return index < model->calibration.classes ? model->class_names[index] : NULL;
}

bool tg_model_is_multi_label(const tg_model *model) {
    return model->calibration.multi_label;
}

bool tg_model_has_encoder(const tg_model *model) {
    return model->family->has_encoder && model->family->has_encoder(model->state);
}

const char *tg_model_description(const tg_model *model) {
    return tg_archive_text(model->archive, TG_DESCRIPTION_KEY);
}

tg_status tg_model_annotate(tg_model *model, const char *annotation, tg_error *error) {
    return tg_archive_set_text(model->archive, TG_ANNOTATION_KEY, annotation, error);
}

const char *tg_model_annotation(const tg_model *model) {
    return tg_archive_text(model->archive, TG_ANNOTATION_KEY);
}

const tg_columns *tg_model_columns(const tg_model *model) {
    return &model->columns;
}

static const char *stored_setting(const tg_model *model, const char *name) {
    return json_string_value(
        json_object_get(json_object_get(model->description, "settings"), name));
}

bool tg_model_keeps_case(const tg_model *model) {
    const char *value = stored_setting(model, "keep_case");
    return value && tg_is(value, "true");
}

tg_status tg_model_lend_setting(const tg_model *model, const char *name, tg_options *options,
                                tg_error *error) {
    const char *value = stored_setting(model, name);
    if (value && !tg_options_given(options, name) &&
        tg_options_set(options, name, value, NULL) != TG_OK)
        return damaged(model, "list of settings", error);
    return TG_OK;
}

tg_status tg_model_label_rules(const tg_model *model, tg_options *options, tg_error *error) {
    const tg_option_info *info;
    for (size_t i = 0; (info = tg_option_at(i)); i++)
        if (tg_is_label_rule(info))
            TG_CHECK(tg_model_lend_setting(model, info->name, options, error));
    return TG_OK;
}

tg_status tg_store_description(tg_archive *archive, json_t *description, tg_error *error) {
    char *text;
    TG_CHECK(tg_json_to_text(description, &text, error));
    tg_status status = tg_archive_set_text(archive, TG_DESCRIPTION_KEY, text, error);
    free(text);
    return status;
}

tg_status tg_model_extend_description(tg_model *model, const char *key, json_t *value,
                                      tg_error *error) {
    if (json_object_set_new(model->description, key, value))
        return tg_out_of_memory(error);
    return tg_store_description(model->archive, json_incref(model->description), error);
}
