/* Times prediction through the public API, with the model loaded; bench/speed drives it.
 *
 *   predict_texts MODEL DATA TEXTS_PER_CALL THREADS [DEVICE] */
#include "worker.h"

int main(int argc, char **argv) {
    if (argc != 5 && argc != 6)
        return 2;
    size_t at_once = strtoul(argv[3], NULL, 10);
    int threads = (int)strtol(argv[4], NULL, 10);
    tg_model *model;
    tg_dataset *data;
    tg_options *options;
    check(tg_options_new(&options, &error));
    check(tg_options_set(options, "device", argc > 5 ? argv[5] : "cpu", &error));
    check(tg_model_load_with(argv[1], options, &model, &error));
    tg_options_free(options);
    check(tg_dataset_read_all(argv[2], TG_LABELS_IGNORED, NULL, tg_model_columns(model), NULL,
                              &data, &error));
    size_t count = tg_dataset_size(data);
    tg_prediction *predictions = calloc(at_once, sizeof *predictions);
    float *probabilities = calloc(at_once * tg_model_class_count(model), sizeof *probabilities);
    bool usable = predictions && probabilities && at_once && count % at_once == 0;

    double started = omp_get_wtime();
    for (bool asked = usable; asked; asked = report_and_wait(&started))
        for (size_t first = 0; first < count; first += at_once)
            check(tg_predict(model, tg_dataset_texts(data) + first, at_once, threads, predictions,
                             probabilities, &error));
    if (!usable)
        fprintf(stderr, "cannot take %zu texts %zu at a time\n", count, at_once);
    free(probabilities);
    free(predictions);
    tg_dataset_free(data);
    tg_model_free(model);
    return !usable;
}
