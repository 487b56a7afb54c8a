#include "output.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PARTIAL_PATH_BYTES = PATH_MAX + 16 };

/* The files being written, or "". Static, so that a signal handler can remove them. */
static char partial_paths[2][PARTIAL_PATH_BYTES];

bool is_standard(const char *path) {
    return !path || strcmp(path, "-") == 0;
}

/* A file with one of these extensions could not be opened if it held plain text. */
static bool promises_binary(const char *extension) {
    static const char *const binary[] = {"gz",  "zip",     "xls", "xlsx",
                                         "ods", "parquet", "npy", "npz"};
    for (size_t i = 0; i < COUNT(binary); i++)
        if (strcasecmp(extension, binary[i]) == 0)
            return true;
    return false;
}

tg_status choose_format(const invocation *call, const named_format *formats, const char *choices,
                        int *value, tg_error *error) {
    const char *dot = call->output ? strrchr(call->output, '.') : NULL;
    const char *name = call->format ? call->format : dot ? dot + 1 : "";
    *value = formats[0].value;
    for (; formats->name; formats++) {
        if (strcasecmp(name, formats->name) == 0) {
            *value = formats->value;
            return TG_OK;
        }
    }
    if (call->format)
        return fail(error, TG_ERROR_ARGUMENT, "--format must be %s, not '%s'", choices, name);
    if (promises_binary(name))
        return fail(error, TG_ERROR_ARGUMENT, "cannot write a .%s file; the formats are %s", name,
                    choices);
    return TG_OK;
}

tg_status check_extension(const char *path, const char *remedy, tg_error *error) {
    static const char *const others[] = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".eps"};
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNT(others); i++)
        if (strcasecmp(extension, others[i]) == 0)
            return fail(error, TG_ERROR_ARGUMENT, "cannot write a %s file; %s", extension, remedy);
    return TG_OK;
}

tg_status fail_to_write(const char *name, tg_error *error) {
    return fail(error, errno == EPIPE ? TG_ERROR_CANCELLED : TG_ERROR_IO, "cannot write %s: %s",
                name, strerror(errno));
}

static bool is_regular(const char *path, int standard_descriptor, struct stat *file) {
    int failed = is_standard(path) ? fstat(standard_descriptor, file) : stat(path, file);
    return !failed && S_ISREG(file->st_mode);
}

static bool is_same(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

tg_status check_distinct(const char *output_path, const char *input_path, tg_error *error) {
    struct stat written, input;
    if (is_regular(output_path, STDOUT_FILENO, &written) &&
        is_regular(input_path, STDIN_FILENO, &input) && is_same(&written, &input))
        return fail(error, TG_ERROR_ARGUMENT,
                    "the output would overwrite %s, which is being read; choose another file",
                    is_standard(input_path) ? "standard input" : input_path);
    return TG_OK;
}

tg_status check_inputs(const invocation *call, tg_error *error) {
    const char *inputs[] = {call->operands[0], call->operands[1], call->valid, call->unlabeled};
    int from_standard_input = 0;
    for (size_t i = 0; i < COUNT(inputs); i++) {
        if (!inputs[i])
            continue;
        from_standard_input += is_standard(inputs[i]);
        CHECK(check_distinct(call->output, inputs[i], error));
    }
    if (from_standard_input > 1)
        return fail(error, TG_ERROR_ARGUMENT, "only one file can come from standard input");
    return TG_OK;
}

static void remove_partials(void) {
    for (size_t i = 0; i < COUNT(partial_paths); i++)
        if (*partial_paths[i])
            unlink(partial_paths[i]);
}

static void end_by_signal(int number) {
    remove_partials();
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_partials_at_any_end(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    atexit(remove_partials);
    for (size_t i = 0; i < COUNT(endings); i++)
        if (signal(endings[i], end_by_signal) == SIG_IGN) /* as under nohup */
            signal(endings[i], SIG_IGN);
}

static mode_t new_file_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* An `existing` file is reached through any links, and keeps its permissions. */
static FILE *open_partial(output *out, const char *path, const struct stat *existing) {
    out->destination = existing ? realpath(path, NULL) : strdup(path);
    if (!out->destination || (existing && access(path, W_OK) != 0))
        return NULL;
    remove_partials_at_any_end();
    char *partial = partial_paths[*partial_paths[0] != '\0'];
    snprintf(partial, PARTIAL_PATH_BYTES, "%s.XXXXXX", out->destination);
    int descriptor = mkstemp(partial);
    if (descriptor < 0) {
        *partial = '\0';
        return NULL;
    }
    out->partial = partial;
    fchmod(descriptor, existing ? existing->st_mode & 0777 : new_file_mode());
    return fdopen(descriptor, "w");
}

tg_status output_open(const char *path, output *out, tg_error *error) {
    struct stat file, standard;
    bool exists = !is_standard(path) && stat(path, &file) == 0;
    *out = (output){stdout, "standard output"};
    if (is_standard(path) ||
        (exists && is_regular("-", STDOUT_FILENO, &standard) && is_same(&file, &standard)))
        return TG_OK;
    out->name = path;
    if (exists && !S_ISREG(file.st_mode))
        out->stream = fopen(path, "w");
    else
        out->stream = open_partial(out, path, exists ? &file : NULL);
    return out->stream ? TG_OK : output_close(out, fail_to_write(path, error), error);
}

/* The partial file's name is its destination's and a suffix, so if the destinations are one file
 * under two spellings, either spelling with that suffix finds it. */
bool outputs_collide(const output *a, const output *b) {
    if (!a->partial || !b->partial)
        return a->stream == b->stream;
    char path[PARTIAL_PATH_BYTES];
    snprintf(path, sizeof path, "%s%s", b->destination, a->partial + strlen(a->destination));
    return access(path, F_OK) == 0;
}

tg_status output_write(output *out, const char *data, size_t size, tg_error *error) {
    if ((size && fwrite(data, 1, size, out->stream) != size) || fflush(out->stream) != 0)
        return fail_to_write(out->name, error);
    return TG_OK;
}

tg_status output_close(output *out, tg_status status, tg_error *error) {
    if (out->stream && out->stream != stdout && fclose(out->stream) != 0 && status == TG_OK)
        status = fail_to_write(out->name, error);
    if (out->partial) {
        if (status == TG_OK && rename(out->partial, out->destination) != 0)
            status = fail_to_write(out->name, error);
        if (status != TG_OK)
            unlink(out->partial);
        *out->partial = '\0';
    }
    free(out->destination);
    *out = (output){0};
    return status;
}
