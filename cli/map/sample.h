/* From a dataset to its map: choose the texts, give them vectors, place and draw them. */
#pragma once

#include "../buffer.h"
#include "../command.h"

typedef struct {
    const invocation *call;
    const tg_dataset *data;
    const tg_embedder *embedder;
    size_t count;
    size_t *shown;  /* [count]: positions in the data, ascending */
    float *vectors; /* [count, the embedder's width] */
} map_sample;

map_sample map_sample_new(const invocation *call, const tg_dataset *data,
                          const tg_embedder *embedder);
void map_sample_free(map_sample *sample);

/* Fills the vectors, unless the caller has its own way. */
tg_status map_sample_embed(map_sample *sample, tg_error *error);
/* Appends the SVG. `model` is NULL if the vectors were learnt from the data. */
tg_status map_sample_draw(const map_sample *sample, const tg_model *model, buffer *out,
                          tg_error *error);
