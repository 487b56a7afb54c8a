/* The two commands that make a model: train, and distill, which adds a teacher. */
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "interrupt.h"
#include "output.h"
#include "progress.h"

typedef struct {
    tg_dataset *data, *valid, *unlabeled;
    tg_model *teacher, *model;
    char checkpoint[PATH_MAX]; /* empty if the user has named one, which is theirs to remove */
    struct stat earlier;       /* of a checkpoint that was there before; else zero */
} training;

static tg_status check_paths(const invocation *call, tg_error *error) {
    if (is_standard(call->output))
        return fail(error, TG_ERROR_ARGUMENT, "name the file for the model with -o MODEL");
    CHECK(check_inputs(call, error));
    return tg_model_check_path(call->output, error);
}

static tg_status read_datasets(const invocation *call, training *run, tg_error *error) {
    CHECK(tg_dataset_read(call->operands[run->teacher ? 1 : 0], TG_LABELS_REQUIRED, call->options,
                          run->teacher ? tg_model_columns(run->teacher) : NULL, call->monitor,
                          &run->data, error));
    const tg_columns *columns = &tg_dataset_layout(run->data)->columns;
    if (call->valid)
        CHECK(tg_dataset_read(call->valid, TG_LABELS_REQUIRED, call->options, columns,
                              call->monitor, &run->valid, error));
    if (call->unlabeled)
        CHECK(tg_dataset_read(call->unlabeled, TG_LABELS_IGNORED, call->options, columns,
                              call->monitor, &run->unlabeled, error));
    return TG_OK;
}

static void note_saved(const invocation *call, const char *path, double seconds) {
    struct stat file;
    if (stat(path, &file) != 0)
        return;
    char duration[32];
    format_duration(duration, sizeof duration, seconds);
    note(call->monitor, "saved %s (%.2f MB) after %s", path, (double)file.st_size / 1e6, duration);
}

static tg_status prepare_for_stops(const invocation *call, training *run, tg_error *error) {
    if (!tg_options_given(call->options, "keep_partial"))
        CHECK(tg_options_set(call->options, "keep_partial", "true", error));
    if (tg_options_given(call->options, "checkpoint"))
        return TG_OK;
    snprintf(run->checkpoint, sizeof run->checkpoint, "%s.checkpoint", call->output);
    if (!tg_options_given(call->options, "resume"))
        stat(run->checkpoint, &run->earlier);
    return tg_options_set(call->options, "checkpoint", run->checkpoint, error);
}

/* A model that Ctrl-C cut short never replaces another. */
static tg_status save(const invocation *call, const training *run, double start, tg_error *error) {
    char path[PATH_MAX];
    bool partial = interrupted();
    snprintf(path, sizeof path, "%s%s", call->output,
             partial && access(call->output, F_OK) == 0 ? ".partial" : "");
    CHECK(tg_model_save(run->model, path, error));
    note_saved(call, path, seconds_now() - start);
    struct stat now;
    if (stat(run->checkpoint, &now) != 0)
        return TG_OK;
    if (memcmp(&now.st_mtim, &run->earlier.st_mtim, sizeof now.st_mtim) == 0)
        note(call->monitor, "%s, from an earlier run, is still there", run->checkpoint);
    else if (partial)
        note(call->monitor, "to finish the training, repeat the command with --resume");
    else
        unlink(run->checkpoint);
    return TG_OK;
}

static tg_status train_and_save(const invocation *call, training *run, tg_error *error) {
    double start = seconds_now();
    CHECK(check_paths(call, error));
    if (call->operands[1]) {
        CHECK(tg_model_load_with(call->operands[0], call->options, &run->teacher, error));
        CHECK(tg_model_label_rules(run->teacher, call->options, error));
    }
    CHECK(read_datasets(call, run, error));
    if (run->teacher) {
        CHECK(tg_distill(run->teacher, run->data, run->valid, run->unlabeled, call->options,
                         call->monitor, &run->model, error));
    } else {
        CHECK(prepare_for_stops(call, run, error));
        CHECK(tg_train(run->data, run->valid, run->unlabeled, call->options,
                       cancel_on_interrupt(call->monitor), &run->model, error));
    }
    return save(call, run, start, error);
}

static tg_status run_train(const invocation *call, tg_error *error) {
    training run = {0};
    tg_status status = train_and_save(call, &run, error);
    tg_model_free(run.model);
    tg_model_free(run.teacher);
    tg_dataset_free(run.data);
    tg_dataset_free(run.valid);
    tg_dataset_free(run.unlabeled);
    if (status == TG_OK || status == TG_ERROR_CANCELLED)
        pass_on_interrupt();
    return status;
}

const command train_command = {
    .name = "train",
    .bit = TRAIN,
    .synopsis = "DATA -o MODEL",
    .summary = "Train a classifier on labelled texts",
    .details =
        "The text and label columns are found for you. The default method needs no "
        "download.\n\n"
        "  textgraft train tickets.csv -o tickets.tg\n"
        "  textgraft train tickets.csv -o tickets.tg --text subject --text body --label team",
    .fewest_operands = 1,
    .most_operands = 1,
    .run = run_train,
};

const command distill_command = {
    .name = "distill",
    .bit = DISTILL,
    .synopsis = "TEACHER DATA -o MODEL",
    .summary = "Train a fast model on a slow one's labels",
    .details = "The model TEACHER labels the rows of DATA that have no label, and those of "
               "--unlabeled. Give the\nDATA and --valid that it was trained with. The settings of "
               "train apply.\n\n"
               "  textgraft distill slow.tg tickets.csv --unlabeled inbox.csv -o quick.tg",
    .setting_groups = "reading",
    .fewest_operands = 2,
    .most_operands = 2,
    .run = run_train,
};
