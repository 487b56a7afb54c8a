#include "method/resume.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/monitor.h"
#include "store/model_file.h"

enum { DIGITS = 16 };

static uint64_t hash_texts(const tg_text *texts, size_t count, uint64_t hash) {
    for (size_t i = 0; texts && i < count; i++)
        hash = XXH3_64bits_withSeed(texts[i].data, texts[i].size, hash + 1);
    return hash;
}

/* Of everything that decides the result. */
static const char *fingerprint(const tg_task *task, char digits[DIGITS + 1]) {
    const tg_lists *labels = &task->labels;
    uint64_t hash = XXH3_64bits_withSeed(TG_VERSION, sizeof TG_VERSION, task->train_count);
    hash = hash_texts(task->texts, labels->count + task->unlabeled_count, hash);
    hash = hash_texts(task->paraphrases, task->train_count * TG_PARAPHRASES, hash);
    hash = XXH3_64bits_withSeed(labels->start, (labels->count + 1) * sizeof *labels->start, hash);
    hash = XXH3_64bits_withSeed(labels->ids, labels->start[labels->count] * sizeof(int32_t), hash);
    const tg_option_info *info;
    for (size_t i = 0; (info = tg_option_at(i)); i++) {
        char value[TG_OPTION_TEXT_BYTES];
        tg_options_format(task->options, i, value);
        if (!tg_is(info->group, "run"))
            hash = XXH3_64bits_withSeed(value, strlen(value), hash + 1);
    }
    snprintf(digits, DIGITS + 1, "%016" PRIx64, hash);
    return digits;
}

static tg_status refuse(const char *path, tg_error *error) {
    return tg_fail(error, TG_ERROR_ARGUMENT,
                   "%s is from other data, settings or another release; repeat that run's "
                   "command, or leave out --resume",
                   path);
}

tg_status tg_resume_begin(const tg_task *task, tg_carrier *out, tg_error *error) {
    const char *path = task->options->checkpoint;
    *out = (tg_carrier){.restoring = true};
    if (*path)
        tg_file_remove_drafts(path);
    if (access(path, F_OK) != 0)
        return TG_OK;
    tg_archive *archive = NULL;
    tg_status status = tg_model_file_open(path, &archive, error);
    char digits[DIGITS + 1];
    const char *saved = archive ? tg_archive_text(archive, "fingerprint") : NULL;
    bool same = saved && tg_is(saved, fingerprint(task, digits));
    if (same && task->options->resume) {
        tg_note(task->monitor, "resuming from %s", path);
        out->archive = archive;
        return TG_OK;
    }
    tg_archive_free(archive);
    if (task->options->resume)
        return status == TG_OK ? refuse(path, error) : status;
    out->spared = same;
    tg_note(task->monitor,
            same ? "warning: starting afresh, with no checkpoint; --resume would go on from %s"
                 : "warning: this run will replace %s, the checkpoint of another",
            path);
    return TG_OK;
}

tg_status tg_refuse_resuming(const tg_task *task, tg_error *error) {
    const char *path = task->options->checkpoint;
    return task->options->resume && access(path, F_OK) == 0 ? refuse(path, error) : TG_OK;
}

tg_status tg_resume_end(tg_carrier *carrier, tg_error *error) {
    tg_archive_free(carrier->archive);
    carrier->archive = NULL;
    const tg_error *failure = &carrier->failure;
    return failure->status ? tg_fail(error, failure->status, "%s", failure->message) : TG_OK;
}

tg_carrier tg_save_point_begin(void) {
    tg_carrier carrier = {0};
    carrier.failure.status = tg_archive_new("the checkpoint", &carrier.archive, &carrier.failure);
    return carrier;
}

void tg_save_point_end(const tg_task *task, tg_carrier *carrier) {
    char digits[DIGITS + 1];
    tg_error *failure = &carrier->failure;
    if (failure->status ||
        tg_archive_set_text(carrier->archive, "fingerprint", fingerprint(task, digits), failure) ||
        tg_model_file_save(carrier->archive, task->options->checkpoint, failure))
        tg_note(task->monitor, "warning: going on without a checkpoint: %s", failure->message);
    tg_archive_free(carrier->archive);
}

void tg_carry(tg_carrier *carrier, const char *name, void *data, size_t bytes) {
    tg_error *failure = &carrier->failure;
    const tg_array *saved;
    if (failure->status || !bytes)
        return;
    if (!carrier->restoring)
        failure->status = tg_archive_lend(carrier->archive, name, data, bytes, failure);
    else if (tg_archive_require(carrier->archive, name, TG_U8, 1, bytes, &saved, failure) == TG_OK)
        memcpy(data, saved->data, bytes);
}

void tg_carry_archive(tg_carrier *carrier, const char *prefix, tg_archive *contents) {
    tg_error *failure = &carrier->failure;
    tg_archive *view = NULL;
    if (failure->status || !contents)
        return;
    if (!carrier->restoring)
        failure->status = tg_archive_nest(carrier->archive, prefix, contents, failure);
    else if (tg_archive_view(carrier->archive, prefix, &view, failure) == TG_OK)
        failure->status = tg_archive_nest(contents, "", view, failure);
    tg_archive_free(view);
}
