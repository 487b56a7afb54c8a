#include "method/best/pace.h"

#include <omp.h>

#include "method/workspaces.h"
#include "model/encoder.h"
#include "nn/adam.h"

enum { TOKENS = 1024, SHORTEST = 8, STEPS = 6 };

/* A real run also has the graph network, and weights that no cache holds. */
static const double real_run_factor = 1.15;
static const double opening_seconds_per_weight = 2e-8;

static tg_status step(tg_tape *tape, tg_parameters *set, const tg_encoder *encoder, tg_dense head,
                      const tg_windows *windows, tg_error *error) {
    tg_tensor *logits = tg_logits(tape, tg_encode(tape, encoder, windows, NULL), head.weight, NULL);
    float *wanted = tg_tape_allocate(tape, 2 * windows->texts, sizeof *wanted);
    for (size_t i = 0; wanted && i < windows->texts; i++)
        wanted[2 * i] = 1;
    tg_cross_entropy(tape, tg_softmax(tape, logits),
                     tg_input(tape, wanted, windows->texts, 2, TG_F32), 1, false);
    tg_tape_backward(tape);
    TG_CHECK(tg_tape_finish(tape, error));
    double loss;
    return tg_adam_update(tape, set, 1, 1, &loss, error);
}

/* The seconds for a token in one layer. The first step warms up. Of the others the quickest counts,
 * since a passing delay would change the whole plan. */
static tg_status time_layer(tg_tape *tape, tg_parameters *set, tg_encoder_config config,
                            size_t length, double *seconds, tg_error *error) {
    config.layers = config.vocabulary = 1;
    config.positions = config.positions ? length : 0;
    config.mean_pooling = true; /* else the last layer skips most rows */
    tg_window_limits limits = {.tokens = length, .windows = 1};
    tg_group group = {1e-5F};
    tg_encoder encoder;
    tg_encoder_declare(&encoder, &config, limits, set, &group);
    tg_dense head = tg_declare_dense(set, &group, "head", config.width, 2, false);
    TG_CHECK(tg_device_check(tape->device, error));

    int32_t ids[TOKENS] = {0};
    size_t start[TOKENS / SHORTEST + 1], texts = TOKENS / length;
    for (size_t i = 0; i <= texts; i++)
        start[i] = i * length;
    tg_status status;
    tg_windows windows;
    TG_TRY(tg_windows_cut(&(tg_lists){texts, start, ids}, 1, limits, &windows, error));
    TG_TRY(step(tape, set, &encoder, head, &windows, error));
    *seconds = INFINITY;
    for (int i = 0; i < STEPS; i++) {
        double begun = omp_get_wtime();
        TG_TRY(step(tape, set, &encoder, head, &windows, error));
        *seconds = fmin(*seconds, (omp_get_wtime() - begun) / (double)start[texts]);
    }
done:
    tg_windows_free(&windows);
    return status;
}

tg_status tg_measure_pace(const tg_task *task, const tg_encoder_config *config, size_t length,
                          tg_pace *out, tg_error *error) {
    length = TG_MIN(TG_MAX(length, (size_t)SHORTEST), (size_t)TOKENS);
    if (config->positions)
        length = TG_MAX(TG_MIN(length, config->positions), (size_t)SHORTEST);
    tg_tape tape = {.training = true};
    TG_CHECK(tg_open_device(task->options, task->threads, &tape.device, error));
    tg_parameters set = {tape.device, true, .integer = tg_trains_in_bytes(task->options)};
    double seconds = 0;
    tg_status status = time_layer(&tape, &set, *config, length, &seconds, error);
    tg_parameters_free(&set);
    tg_tape_free(&tape);
    tg_device_close(tape.device);
    *out = (tg_pace){seconds * (double)config->layers * real_run_factor,
                     (double)tg_encoder_weight_count(config) * opening_seconds_per_weight};
    return status;
}
