/* Chooses a command, runs it, and turns its status into a message and an exit status. */
#include <fcntl.h>
#include <omp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "arguments.h"
#include "escape.h"
#include "output.h"
#include "progress.h"

enum { EXIT_OK, EXIT_FAILED, EXIT_USAGE };

static const command *const commands[] = {
    &train_command,   &predict_command, &eval_command,    &inspect_command, &embed_command,
    &explain_command, &audit_command,   &distill_command, &augment_command, &serve_command};

tg_status fail(tg_error *error, tg_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

static void print_overview(FILE *stream) {
    fputs("textgraft trains a text classifier, keeps it in one file, and classifies new text.\n\n",
          stream);
    for (size_t i = 0; i < COUNT(commands); i++)
        fprintf(stream, "  textgraft %-8s%-23s%s\n", commands[i]->name, commands[i]->synopsis,
                commands[i]->summary);
    fputs("\nDATA is CSV, TSV, JSON Lines or fastText lines, with or without gzip; - is standard "
          "input.\n'textgraft COMMAND --help' lists the options; 'textgraft --version' prints the "
          "version.\n",
          stream);
}

static tg_status find_command(const char *name, const command **chosen, tg_error *error) {
    for (size_t i = 0; i < COUNT(commands); i++) {
        *chosen = commands[i];
        if (strcmp(commands[i]->name, name) == 0)
            return TG_OK;
    }
    return fail(error, TG_ERROR_ARGUMENT, "unknown command '%s'; see 'textgraft --help'", name);
}

static tg_status run_command(const command *chosen, int count, char **words, tg_error *error) {
    invocation call = {0};
    CHECK(tg_options_new(&call.options, error));
    tg_status status = parse_arguments(chosen, count, words, &call, error);
    if (status == TG_OK && call.help) {
        print_help(chosen);
    } else if (status == TG_OK) {
        call.monitor = call.quiet ? NULL : progress_monitor();
        status = chosen->run(&call, error);
        progress_erase();
    }
    tg_options_free(call.options);
    return status;
}

/* `words` follow the program's name. */
static tg_status run(int count, char **words, tg_error *error) {
    bool help = !strcmp(words[0], "help") || !strcmp(words[0], "--help") || !strcmp(words[0], "-h");
    const command *chosen;
    if (strcmp(words[0], "--version") == 0) {
        puts("textgraft " TG_VERSION);
    } else if (help && count == 1) {
        print_overview(stdout);
    } else if (help) {
        CHECK(find_command(words[1], &chosen, error));
        print_help(chosen);
    } else {
        CHECK(find_command(words[0], &chosen, error));
        CHECK(run_command(chosen, count, words, error));
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        return fail_to_write("standard output", error);
    return TG_OK;
}

/* By default an OpenMP thread spins for milliseconds while it waits, which on shared cores keeps
 * the one it waits for off the CPU. The runtime reads its settings only as the program loads, so
 * this starts the program again with a shorter spin. If it returns, the default stays. */
static void restart_with_brief_spin(int count, char **words) {
    bool own_process = words + count + 1 == environ; /* not a host program's call to main */
    if (!own_process || getenv("GOMP_SPINCOUNT") || getenv("OMP_WAIT_POLICY"))
        return;
    if (omp_get_proc_bind() != omp_proc_bind_false)
        return; /* this thread is already tied to one CPU, and a new start would see no other */
    if (setenv("GOMP_SPINCOUNT", "2000", 0) == 0)
        execv((const char *)getauxval(AT_EXECFN), words); /* NOLINT(performance-no-int-to-ptr) */
}

/* A file opened later would take a closed stream's number, and receive what is printed there. The
 * stand-in faces the wrong way, so using the stream still fails. */
static void reserve_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int count, char **words) {
    if (count < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    /* `predict` is often run for one text, and its threads seldom wait for each other. */
    if (*words[1] != '-' && strcmp(words[1], predict_command.name) != 0)
        restart_with_brief_spin(count, words);
    reserve_closed_streams();
    /* A write that cannot be made returns an error, so that files are cleaned up. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    tg_error error;
    tg_status status = run(count - 1, words + 1, &error);
    if (status == TG_OK)
        return EXIT_OK;
    if (status != TG_ERROR_CANCELLED)
        print_line(stderr, "textgraft: ", error.message);
    return status == TG_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILED;
}
