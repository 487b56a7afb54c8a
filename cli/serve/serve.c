/* The server's life: start, accept connections until a signal comes, drain, stop.
 *
 * This thread accepts, and libmicrohttpd's threads read and write. A model without an encoder
 * answers on those threads, in less time than handing over would take. An encoder has a queue and
 * all the threads. Explanations have a queue of their own, so that they delay no prediction. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "../progress.h"
#include "../report.h"
#include "listener.h"
#include "server.h"

enum {
    DEFAULT_MAX_BODY = 4 << 20,
    DEFAULT_MAX_CONNECTIONS = 512,
    DEFAULT_IDLE_SECONDS = 30,
    BATCH_TEXTS = 256,
    DRAIN_SECONDS = 25, /* Kubernetes kills after 30 */
    TICK_MILLISECONDS = 20,
    QUIET_TICKS = 5 /* lets a client that is between two requests send the next */
};

static unsigned limit_or(size_t given, unsigned usual) {
    return !given ? usual : given < INT_MAX ? (unsigned)given : INT_MAX;
}

/* Readable once SIGTERM or SIGINT has come. Threads inherit the mask, so this precedes them all. */
static int watch_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static bool takes_signal(int signals, int milliseconds) {
    struct signalfd_siginfo info;
    return poll(&(struct pollfd){signals, POLLIN}, 1, milliseconds) > 0 &&
           read(signals, &info, sizeof info) > 0;
}

/* Not epoll: if exactly 128 sockets are ready, libmicrohttpd waits for one more before it reads
 * them, and clients that await their replies send none. */
static struct MHD_Daemon *start_daemon(server *state, const invocation *call, unsigned threads) {
    unsigned connections = limit_or(call->max_connections, DEFAULT_MAX_CONNECTIONS);
    threads = threads < connections ? threads : connections; /* they share out the limit */
    return state->http.start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0, NULL,
        NULL, on_request, state, MHD_OPTION_NOTIFY_COMPLETED, on_completed, state,
        MHD_OPTION_THREAD_POOL_SIZE, threads, MHD_OPTION_CONNECTION_LIMIT, connections,
        MHD_OPTION_CONNECTION_TIMEOUT, limit_or(call->idle_timeout, DEFAULT_IDLE_SECONDS),
        MHD_OPTION_END);
}

/* Takes every connection that is waiting. libmicrohttpd closes one that is over the limit. */
static void accept_waiting(server *state, struct MHD_Daemon *daemon, int listening) {
    for (int taken = 0; taken < SOMAXCONN; taken++) {
        struct sockaddr_storage peer;
        socklen_t size = sizeof peer;
        int client =
            accept4(listening, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (client < 0) {
            if (errno == EMFILE || errno == ENFILE)
                poll(NULL, 0, TICK_MILLISECONDS);
            return;
        }
        state->http.add_connection(daemon, client, (struct sockaddr *)&peer, size);
    }
}

static void accept_until_signal(server *state, struct MHD_Daemon *daemon, int listening,
                                int signals) {
    do {
        poll((struct pollfd[]){{listening, POLLIN}, {signals, POLLIN}}, 2, -1);
        accept_waiting(state, daemon, listening);
    } while (!takes_signal(signals, 0));
}

/* Waits for the requests in progress. False if time runs out or another signal comes. */
static bool drain(const server *state, int signals) {
    double deadline = seconds_now() + DRAIN_SECONDS;
    for (int quiet = 0; quiet < QUIET_TICKS; quiet = state->counts.in_progress ? 0 : quiet + 1)
        if (takes_signal(signals, TICK_MILLISECONDS) || seconds_now() > deadline)
            return !state->counts.in_progress;
    return true;
}

static tg_status serve(server *state, const invocation *call, int signals, tg_error *error) {
    listener door;
    CHECK(load_microhttpd(&state->http, error));
    CHECK(listener_open(call->host ? call->host : "127.0.0.1", call->port ? call->port : "8080",
                        &door, error));
    state->checks_host = door.loopback || call->allowed_hosts;
    int threads = call->threads ? call->threads : tg_cpu_count();
    bool slow = tg_model_has_encoder(state->model);
    state->threads = slow ? threads : 1;
    struct MHD_Daemon *daemon = signals < 0 ? NULL : start_daemon(state, call, slow ? 1 : threads);
    if (!daemon)
        return fail(error, TG_ERROR_IO, "cannot start the server: %s", strerror(errno));
    state->predictions = (queue){answer_predictions, state, BATCH_TEXTS, &state->http};
    state->explanations = (queue){answer_explanations, state, 1, &state->http};
    queue_open(&state->predictions);
    queue_open(&state->explanations);

    note(call->monitor, "serving %s at %s", call->operands[0], door.url);
    if (!door.loopback)
        note(call->monitor, "warning: other machines can reach it, with no password or encryption");
    accept_until_signal(state, daemon, door.descriptor, signals);

    state->draining = true;
    close(door.descriptor);
    note(call->monitor, "stopping once the requests in progress are answered");
    if (!drain(state, signals)) { /* the model may still be in use, so nothing can be freed */
        fprintf(stderr, "textgraft: stopped with requests unanswered (%zu)\n",
                (size_t)state->counts.in_progress);
        _exit(EXIT_FAILURE);
    }
    queue_close(&state->predictions);
    queue_close(&state->explanations);
    state->http.stop_daemon(daemon);
    return TG_OK;
}

/* A model maps its file, so `cp` onto that file would pull the weights from under the server. A
 * copy in memory is out of reach. */
static bool loads_copy(const invocation *call, tg_model **model) {
    int file = open(call->operands[0], O_RDONLY | O_CLOEXEC);
    int copy = memfd_create("model", MFD_CLOEXEC);
    ssize_t copied;
    do
        copied = sendfile(copy, file, NULL, 1 << 30);
    while (copied > 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
    bool loaded = copied == 0 && tg_model_load_with(path, call->options, model, NULL) == TG_OK;
    close(file);
    close(copy);
    return loaded;
}

static tg_status run_serve(const invocation *call, tg_error *error) {
    int signals = watch_signals(); /* loading a model may start threads */
    tg_model *model;
    if (!tg_is_model_file(call->operands[0]) || !loads_copy(call, &model))
        CHECK(tg_model_load_with(call->operands[0], call->options, &model, error));
    json_t *description = description_of(model);
    server state = {.model = model,
                    .method = string_in(description, "method"),
                    .format = record_format_new(model, call, 0),
                    .max_body = call->max_body ? call->max_body : DEFAULT_MAX_BODY,
                    .allowed_hosts = call->allowed_hosts ? call->allowed_hosts : "",
                    .counts.labels = allocate(tg_model_class_count(model), sizeof(atomic_size_t))};
    tg_status status = serve(&state, call, signals, error);
    free(state.counts.labels);
    record_format_free(&state.format);
    json_decref(description);
    tg_model_free(model);
    return status;
}

const command serve_command = {
    .name = "serve",
    .bit = SERVE,
    .synopsis = "MODEL",
    .summary = "Answer HTTP requests with a model",
    .details =
        "POST /predict and /explain take JSON; GET /health, /metrics and / (a page for trying "
        "texts).\nTexts are never logged. SIGTERM stops it once the requests in progress "
        "are answered.\n\n"
        "  textgraft serve tickets.tg --port 8080\n"
        "  curl localhost:8080/predict -d '{\"texts\": [\"I was charged twice\"]}'",
    .setting_groups = "",
    .fewest_operands = 1,
    .most_operands = 1,
    .run = run_serve,
};
