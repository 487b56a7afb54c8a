/* Times training steps of an encoder with random weights; bench/speed drives it.
 *
 *   encoder_steps CONFIG.json mean|class THREADS < LENGTHS
 *
 * The lengths are taken 32 at a time. Prints the seconds of the second of two passes. */
#include "kernel/cpu.h"
#include "method/neural/blueprint.h"
#include "model/encoder.h"
#include "nn/adam.h"
#include "worker.h"

enum { BATCH = 32, MOST_TEXTS = 4096, LONGEST = 512 };

static const tg_window_limits limits = {.tokens = LONGEST, .windows = 1};

static tg_blueprint blueprint;
static tg_encoder encoder;
static size_t start[MOST_TEXTS + 1];
static int32_t ids[MOST_TEXTS * LONGEST];

static tg_lists read_texts(void) {
    tg_lists texts = {0, start, ids};
    tg_random random = {1};
    for (char line[32]; texts.count < MOST_TEXTS && fgets(line, sizeof line, stdin);
         texts.count++) {
        size_t length = strtoul(line, NULL, 10);
        start[texts.count + 1] = start[texts.count] + TG_MIN(length, LONGEST);
    }
    for (size_t i = 0; i < start[texts.count]; i++)
        ids[i] = (int32_t)tg_random_below(&random, blueprint.encoder.vocabulary);
    return texts;
}

static void step(tg_tape *tape, tg_parameters *set, tg_dense head, tg_lists batch) {
    float wanted[BATCH][2] = {0};
    for (size_t i = 0; i < BATCH; i++)
        wanted[i][i % 2] = 1;
    tg_windows windows;
    check(tg_windows_cut(&batch, 1, limits, &windows, &error));
    for (size_t first = 0, count; first < batch.count; first += count) {
        tg_windows part = tg_next_batch(&blueprint, &windows, first);
        count = part.texts;
        tg_tensor *vectors = tg_encode(tape, &encoder, &part, NULL);
        tg_tensor *p = tg_softmax(tape, tg_logits(tape, vectors, head.weight, head.bias));
        tg_cross_entropy(tape, p, tg_input(tape, wanted[first], count, 2, TG_F32), 1.0F / BATCH,
                         false);
        tg_tape_backward(tape);
        check(tg_tape_finish(tape, &error));
    }
    tg_windows_free(&windows);
    double loss;
    check(tg_adam_update(tape, set, 1, 1, &loss, &error));
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    tg_options_init(&blueprint.options);
    json_t *config = json_load_file(argv[1], 0, NULL);
    check(tg_encoder_config_read(config, argv[1], &blueprint.encoder, &error));
    blueprint.encoder.mean_pooling = tg_is(argv[2], "mean");
    tg_tape tape = {.training = true};
    check(tg_cpu_open(TG_ISA_AVX512_BF16, (int)strtol(argv[3], NULL, 10), &tape.device, &error));
    tg_parameters set = {tape.device, true, .integer = true};
    tg_group group = {2e-5F, 0.01F};
    tg_encoder_declare(&encoder, &blueprint.encoder, limits, &set, &group);
    tg_dense head = tg_declare_dense(&set, &group, "head", blueprint.encoder.width, 2, true);
    check(tg_device_check(tape.device, &error));

    tg_lists texts = read_texts();
    double started = 0;
    for (int pass = 0; pass < 2; pass++) {
        started = omp_get_wtime();
        for (size_t first = 0; first + BATCH <= texts.count; first += BATCH)
            step(&tape, &set, head, tg_lists_slice(&texts, first, BATCH));
    }
    printf("%f\n", omp_get_wtime() - started);
    return 0;
}
