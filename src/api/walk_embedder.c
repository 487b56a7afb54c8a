/* GTPM's vectors, learnt from texts alone. */
#include "base/monitor.h"
#include "base/threads.h"
#include "data/dataset.h"
#include "method/gtpm/vectors.h"

typedef struct {
    tg_embedder embedder; /* first, so that the handle is this struct too */
    tg_gtpm_embedding embedding;
    tg_archive *archive;
} walk_embedder;

tg_status tg_embedder_learn(const tg_dataset *data, const tg_options *options,
                            const tg_monitor *monitor, tg_embedder **embedder, tg_error *error) {
    tg_options settings = tg_options_or_defaults(options);
    tg_options_preset(&settings, tg_find_method("gtpm")->preset);
    tg_task task = {.texts = data->texts,
                    .train_count = data->count,
                    .options = &settings,
                    .monitor = monitor,
                    .threads = tg_thread_count((int)settings.threads)};
    tg_status status;
    walk_embedder *learnt;
    TG_CHECK(TG_NEW(learnt, 1, error));
    TG_TRY(tg_archive_new("the word graph", &learnt->archive, error));
    TG_TRY(tg_gtpm_embedding_fit(&task, learnt->archive, error));
    TG_TRY(tg_gtpm_embedding_open(learnt->archive, &learnt->embedding, error));
    learnt->embedder = tg_gtpm_embedder(&learnt->embedding);
    if (!learnt->embedder.words->count)
        tg_note(monitor,
                "warning: %s has no word but stop words and punctuation, so every vector "
                "is zero",
                data->layout.name);
    *embedder = &learnt->embedder;
    return TG_OK;
done:
    tg_embedder_free(&learnt->embedder);
    return status;
}

void tg_embedder_free(tg_embedder *embedder) {
    if (embedder)
        tg_archive_free(((walk_embedder *)embedder)->archive);
    free(embedder);
}
