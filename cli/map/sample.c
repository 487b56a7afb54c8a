#include "sample.h"

#include <stdlib.h>

#include "../progress.h"
#include "map.h"

map_sample map_sample_new(const invocation *call, const tg_dataset *data,
                          const tg_embedder *embedder) {
    size_t total = tg_dataset_size(data);
    map_sample sample = {call, data, embedder, .shown = allocate(total, sizeof(size_t))};
    sample.count = tg_map_sample(total, call->options, sample.shown);
    sample.vectors = allocate(sample.count * tg_embedder_width(embedder), sizeof(float));
    if (sample.count < total)
        note(call->monitor, "the map shows a random %zu of the %zu texts; map_points sets how many",
             sample.count, total);
    return sample;
}

void map_sample_free(map_sample *sample) {
    free(sample->shown);
    free(sample->vectors);
}

tg_status map_sample_embed(map_sample *sample, tg_error *error) {
    tg_text *texts = allocate(sample->count, sizeof *texts);
    for (size_t s = 0; s < sample->count; s++)
        texts[s] = tg_dataset_texts(sample->data)[sample->shown[s]];
    tg_status status = tg_embed(sample->embedder, texts, sample->count, sample->call->threads,
                                sample->vectors, error);
    free(texts);
    return status;
}

tg_status map_sample_draw(const map_sample *sample, const tg_model *model, buffer *out,
                          tg_error *error) {
    const invocation *call = sample->call;
    tg_point *points = allocate(sample->count, sizeof *points);
    tg_status status =
        tg_map_vectors(sample->vectors, sample->count, tg_embedder_width(sample->embedder),
                       call->options, call->monitor, points, error);
    if (status == TG_OK)
        put_map(out, &(text_map){sample->data, model, sample->count, sample->shown, points});
    progress_erase();
    free(points);
    return status;
}
