#include "output.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The file being written, or "". Static, so that a signal handler can remove it. */
static char partial_path[PATH_MAX + 16];

bool is_standard(const char *path) {
    return !path || strcmp(path, "-") == 0;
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

static void remove_partial(void) {
    if (*partial_path)
        unlink(partial_path);
}

static void end_by_signal(int number) {
    remove_partial();
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_partial_at_any_end(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    atexit(remove_partial);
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
    remove_partial_at_any_end();
    snprintf(partial_path, sizeof partial_path, "%s.XXXXXX", out->destination);
    int descriptor = mkstemp(partial_path);
    if (descriptor < 0) {
        *partial_path = '\0';
        return NULL;
    }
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

tg_status output_write(output *out, const char *data, size_t size, tg_error *error) {
    if ((size && fwrite(data, 1, size, out->stream) != size) || fflush(out->stream) != 0)
        return fail_to_write(out->name, error);
    return TG_OK;
}

tg_status output_close(output *out, tg_status status, tg_error *error) {
    if (out->stream && out->stream != stdout && fclose(out->stream) != 0 && status == TG_OK)
        status = fail_to_write(out->name, error);
    if (out->destination && status == TG_OK && rename(partial_path, out->destination) != 0)
        status = fail_to_write(out->name, error);
    if (status != TG_OK)
        remove_partial();
    *partial_path = '\0';
    free(out->destination);
    *out = (output){0};
    return status;
}
