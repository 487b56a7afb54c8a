/* Times the steps of a real training run through the public API; bench/speed drives it.
 *
 *   training_steps DATA STEPS [SETTING VALUE]...
 *
 * The run pauses in its progress callback: after a few steps to warm up, and then every STEPS. */
#include <string.h>

#include "worker.h"

enum { WARM_UP_STEPS = 4 };

typedef struct {
    size_t period, left; /* in progress reports, of which each step makes one */
    double started;
} stopwatch;

static void note(void *context, const char *message) {
    (void)context;
    fprintf(stderr, "%s\n", message);
}

static bool progress(void *context, const char *stage, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    stopwatch *watch = context;
    if (strcmp(stage, "training") != 0 || --watch->left)
        return true;
    watch->left = watch->period;
    return report_and_wait(&watch->started);
}

int main(int argc, char **argv) {
    if (argc < 3 || argc % 2 == 0)
        return 2;
    tg_options *options;
    check(tg_options_new(&options, &error));
    for (int i = 3; i < argc; i += 2)
        check(tg_options_set(options, argv[i], argv[i + 1], &error));
    tg_dataset *data;
    check(tg_dataset_read(argv[1], TG_LABELS_REQUIRED, options, NULL, NULL, &data, &error));

    stopwatch watch = {strtoul(argv[2], NULL, 10), 1 + WARM_UP_STEPS, omp_get_wtime()};
    tg_model *model = NULL;
    tg_status status =
        tg_train(data, NULL, NULL, options, &(tg_monitor){note, progress, &watch}, &model, &error);
    check(status == TG_ERROR_CANCELLED ? TG_OK : status);
    tg_model_free(model);
    tg_dataset_free(data);
    tg_options_free(options);
    return 0;
}
