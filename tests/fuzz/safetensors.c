/* The safetensors container, and the version and checksum that a model adds to it. */
#include "store/safetensors.h"

#include "store/model_file.h"
#include "support/fuzz.h"

mutator *const mutate = mutate_safetensors;

void fuzz(tg_text input) {
    read_arrays(tg_safetensors_open, input);
    read_arrays(tg_model_file_open, input);
}
