/* A model whose maker has given it a right checksum: loaded, used, and shown by the command. */
#include "base/span.h"
#include "store/safetensors.h"
#include "support/fuzz.h"

mutator *const mutate = mutate_safetensors;

archive_opener __wrap_tg_model_file_open;

tg_status __wrap_tg_model_file_open(const char *path, tg_archive **out, tg_error *error) {
    return tg_safetensors_open(path, out, error);
}

static void read_words(const tg_embedder *embedder) {
    size_t count, width;
    if (tg_embedder_word_shape(embedder, &count, &width, NULL) != TG_OK)
        return;
    for (size_t i = 0; i < count; i++)
        tg_count_byte(tg_embedder_word(embedder, i), ' ');
    float *vector = tg_allocate(width, sizeof *vector);
    if (count)
        tg_embed_words(embedder, count - 1, 1, vector, NULL);
    free(vector);
}

void fuzz(tg_text input) {
    const char *path = write_file("model.tg", input);
    tg_model *model;
    if (tg_model_load(path, &model, NULL) != TG_OK)
        return;
    use_model(model, sample_texts(), SAMPLE_COUNT);
    read_words(tg_model_embedder(model));
    tg_model_free(model);

    const char *data = write_file("data.csv", tg_span("text,label\nba be,first\nde,other\n"));
    switch ((input.size + tg_count_byte(input, 0)) %
            4) { /* each loads the model again, so one is enough */
    case 0:
        run_command("inspect", path);
        break;
    case 1:
        run_command("eval", path, data, "--json");
        break;
    case 2:
        run_command("explain", path, data);
        break;
    default:
        run_command("predict", path, data, "--top-k=2", "--format=csv");
    }
}
