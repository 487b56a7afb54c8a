/* show_checkpoint FOLDER_OR_HUB_ID [config | cancel]
 *
 * Loads a checkpoint and prints what it holds as JSON, with a CRC-32 for each array. Notes,
 * progress and errors go to standard error. "config" stops after opening; "cancel" refuses to go on
 * with the weights' download. */
#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

#include "store/archive_private.h"
#include "store/checkpoint.h"

static void print_note(void *context, const char *message) {
    (void)context;
    fprintf(stderr, "%s\n", message);
}

static bool print_progress(void *context, const char *stage, uint64_t done, uint64_t total) {
    const bool *cancel = context;
    fprintf(stderr, "%s: %" PRIu64 "/%" PRIu64 "\n", stage, done, total);
    return !(*cancel && strstr(stage, "model"));
}

static json_t *describe_arrays(const tg_archive *weights) {
    json_t *arrays = json_object();
    const tg_array *array;
    for (size_t i = 0; weights && (array = tg_archive_at(weights, i)); i++) {
        json_t *shape = json_array();
        for (int axis = 0; axis < array->rank; axis++)
            json_array_append_new(shape, json_integer((json_int_t)array->shape[axis]));
        json_int_t crc = (json_int_t)crc32_z(0, array->data, tg_array_bytes(array));
        json_object_set_new(arrays, array->name,
                            json_pack("[soI]", tg_dtype_name(array->type), shape, crc));
    }
    return arrays;
}

int main(int argc, char **argv) {
    if (argc < 2)
        return 2;
    const char *mode = argc > 2 ? argv[2] : "";
    bool cancel = strcmp(mode, "cancel") == 0;
    tg_monitor monitor = {print_note, print_progress, &cancel};
    tg_checkpoint checkpoint;
    tg_error error;
    tg_status status = tg_checkpoint_open(argv[1], &monitor, &checkpoint, &error);
    if (status == TG_OK && strcmp(mode, "config") != 0)
        status = tg_checkpoint_load(&checkpoint, &monitor, &error);
    if (status == TG_OK) {
        json_t *summary =
            json_pack("{s:O, s:I, s:b, s:o}", "config", checkpoint.config, "tokenizer_bytes",
                      (json_int_t)checkpoint.tokenizer_json.size, "mean_pooling",
                      checkpoint.mean_pooling, "arrays", describe_arrays(checkpoint.weights));
        json_dumpf(summary, stdout, 0);
        json_decref(summary);
    } else {
        fprintf(stderr, "error: %s\n", error.message);
    }
    tg_checkpoint_close(&checkpoint);
    return status != TG_OK;
}
