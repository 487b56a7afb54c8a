#include "store/checkpoint.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json.h"
#include "base/monitor.h"
#include "store/hub.h"
#include "store/pytorch.h"
#include "store/safetensors.h"

enum { MAX_CONFIG_MIB = 8 };

/* Leaves the path empty if there is no such file. */
static tg_status find_file(tg_checkpoint *checkpoint, const char *file, const tg_monitor *monitor,
                           tg_path *path, tg_error *error) {
    if (checkpoint->hub)
        return tg_hub_fetch(checkpoint->hub, file, monitor, path, error);
    TG_CHECK(tg_path_format(path, error, "%s/%s", checkpoint->name, file));
    if (access(path->text, F_OK) != 0)
        *path->text = '\0';
    return TG_OK;
}

/* Why the last file might exist though it was not found, or NULL. */
static const char *doubt(const tg_checkpoint *checkpoint) {
    return checkpoint->hub ? tg_hub_doubt(checkpoint->hub) : NULL;
}

static tg_status report_missing(const tg_checkpoint *checkpoint, const char *file,
                                tg_error *error) {
    if (doubt(checkpoint))
        return tg_fail(error, TG_ERROR_IO,
                       "%s is not a folder, its %s is not in the download cache, and %s",
                       checkpoint->name, file, doubt(checkpoint));
    return tg_fail(error, TG_ERROR_FORMAT,
                   "%s has no %s; name a model that transformers' save_pretrained wrote, with "
                   "its tokenizer and in one shard",
                   checkpoint->name, file);
}

static tg_status require_file(tg_checkpoint *checkpoint, const char *file,
                              const tg_monitor *monitor, tg_path *path, tg_error *error) {
    TG_CHECK(find_file(checkpoint, file, monitor, path, error));
    return *path->text ? TG_OK : report_missing(checkpoint, file, error);
}

static tg_status read_json_object(const tg_path *path, json_t **out, tg_error *error) {
    tg_text bytes;
    json_error_t fault;
    TG_CHECK(tg_file_map(path->text, &bytes, error));
    json_t *value;
    tg_status status =
        bytes.size <= MAX_CONFIG_MIB << 20
            ? tg_json_parse(bytes, 0, &value, &fault, error)
            : tg_fail(error, TG_ERROR_FORMAT, "%s is larger than %d MiB, so it is no configuration",
                      path->text, MAX_CONFIG_MIB);
    tg_file_unmap(&bytes);
    TG_CHECK(status);
    if (!value)
        return tg_fail(error, TG_ERROR_FORMAT, "%s:%d: %s; replace the file with a good copy",
                       path->text, fault.line, fault.text);
    if (!json_is_object(value)) {
        json_decref(value);
        return tg_fail(error, TG_ERROR_FORMAT, "%s must hold a JSON object", path->text);
    }
    *out = value;
    return TG_OK;
}

tg_status tg_checkpoint_open(const char *folder_or_hub_id, const tg_monitor *monitor,
                             tg_checkpoint *out, tg_error *error) {
    tg_status status;
    tg_path path;
    struct stat info;
    *out = (tg_checkpoint){.name = folder_or_hub_id};
    bool exists = stat(out->name, &info) == 0;
    if (!exists && tg_is_hub_id(out->name))
        TG_CHECK(tg_hub_new(out->name, &out->hub, error));
    else if (!exists || !S_ISDIR(info.st_mode))
        return tg_fail(error, TG_ERROR_IO,
                       "\"%s\" is neither a folder nor a hub id such as "
                       "FacebookAI/roberta-base",
                       out->name);
    TG_TRY(require_file(out, "config.json", monitor, &path, error));
    TG_TRY(read_json_object(&path, &out->config, error));
done:
    if (status != TG_OK)
        tg_checkpoint_close(out);
    return status;
}

static tg_status load_pooling(tg_checkpoint *checkpoint, const tg_monitor *monitor,
                              tg_error *error) {
    tg_path path;
    TG_CHECK(find_file(checkpoint, "1_Pooling/config.json", monitor, &path, error));
    if (doubt(checkpoint))
        tg_note(monitor, "no pooling settings of %s are cached; assuming that it has none",
                checkpoint->name);
    if (!*path.text)
        return TG_OK;
    json_t *pooling;
    TG_CHECK(read_json_object(&path, &pooling, error));
    /* sentence-transformers has written both a flag for each mode and the mode's name. */
    const char *mode = json_string_value(json_object_get(pooling, "pooling_mode"));
    checkpoint->mean_pooling = json_is_true(json_object_get(pooling, "pooling_mode_mean_tokens")) ||
                               (mode && strcmp(mode, "mean") == 0);
    json_decref(pooling);
    return TG_OK;
}

static tg_status load_weights(tg_checkpoint *checkpoint, const tg_monitor *monitor,
                              tg_error *error) {
    tg_path path;
    TG_CHECK(find_file(checkpoint, "model.safetensors", monitor, &path, error));
    if (*path.text)
        return tg_safetensors_open(path.text, &checkpoint->weights, error);
    TG_CHECK(find_file(checkpoint, "pytorch_model.bin", monitor, &path, error));
    if (*path.text)
        return tg_pytorch_open(path.text, &checkpoint->weights, error);
    return report_missing(checkpoint, "model.safetensors or pytorch_model.bin", error);
}

tg_status tg_checkpoint_load(tg_checkpoint *checkpoint, const tg_monitor *monitor,
                             tg_error *error) {
    tg_path path;
    TG_CHECK(require_file(checkpoint, "tokenizer.json", monitor, &path, error));
    TG_CHECK(tg_file_map(path.text, &checkpoint->tokenizer_json, error));
    TG_CHECK(load_pooling(checkpoint, monitor, error));
    return load_weights(checkpoint, monitor, error);
}

void tg_checkpoint_close(tg_checkpoint *checkpoint) {
    json_decref(checkpoint->config);
    tg_file_unmap(&checkpoint->tokenizer_json);
    tg_archive_free(checkpoint->weights);
    tg_hub_free(checkpoint->hub);
    *checkpoint = (tg_checkpoint){0};
}
