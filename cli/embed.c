/* With a model and no plot, records stream through. Otherwise they are read first: a map needs
 * their labels, and the walk graph needs every text. */
#include <stdlib.h>
#include <unistd.h>

#include "map/sample.h"
#include "progress.h"
#include "stream.h"
#include "vectors.h"

typedef struct {
    const invocation *call;
    const char *model_path, *data_path; /* one may be NULL */
    bool writes_vectors;
    vector_format format;
    output out, plot;

    tg_model *model;
    tg_dataset *data;
    tg_embedder *learnt;
    const tg_embedder *embedder; /* that one, or the model's */
    vector_file file;

    map_sample map; /* empty without --plot */
} embedding;

/* ---- What was asked for ---- */

/* A model's vectors were fixed in training, so only reading, running and drawing can change. */
static tg_status check_settings_of_model(const invocation *call, tg_error *error) {
    const tg_option_info *setting;
    for (size_t i = 0; (setting = tg_option_at(i)); i++) {
        const char *name = setting->name;
        bool of_map = strcmp(setting->group, "map") == 0 || strcmp(name, "seed") == 0;
        bool applies = strcmp(setting->group, "reading") == 0 || strcmp(name, "threads") == 0 ||
                       strcmp(name, "device") == 0 || (of_map && call->plot);
        if (!applies && tg_options_given(call->options, name))
            return fail(error, TG_ERROR_ARGUMENT, "'%s' cannot change a saved model's vectors; %s",
                        name, of_map ? "it applies to --plot" : "give it to train");
    }
    return TG_OK;
}

static tg_status assign_operands(embedding *run, tg_error *error) {
    const invocation *call = run->call;
    const char *const *operands = call->operands;
    bool with_model = operands[1] || tg_is_model_file(operands[0]);
    if (call->words && (operands[1] || call->plot || call->with_ids))
        return fail(error, TG_ERROR_ARGUMENT,
                    "--words takes a MODEL or DATA, not both, and neither --plot nor --id");
    if (call->plot)
        CHECK(check_extension(call->plot, "--plot draws SVG, so name a .svg file", error));
    if (with_model)
        CHECK(check_settings_of_model(call, error));
    run->model_path = with_model ? operands[0] : NULL;
    if (!with_model)
        run->data_path = operands[0];
    else if (!call->words)
        run->data_path = operands[1] ? operands[1] : "-";
    run->writes_vectors = !call->plot || call->output || call->format;
    return choose_vector_format(call, &run->format, error);
}

static tg_status open_output(const embedding *run, const char *path, output *out, tg_error *error) {
    if (run->model_path)
        CHECK(check_distinct(path, run->model_path, error));
    if (run->data_path)
        CHECK(check_distinct(path, run->data_path, error));
    return output_open(path, out, error);
}

static tg_status open_outputs(embedding *run, tg_error *error) {
    const invocation *call = run->call;
    if (run->writes_vectors)
        CHECK(open_output(run, call->output, &run->out, error));
    if (call->plot)
        CHECK(open_output(run, call->plot, &run->plot, error));
    if (call->plot && run->writes_vectors && outputs_collide(&run->out, &run->plot))
        return fail(error, TG_ERROR_ARGUMENT, "the vectors and --plot need different files");
    if (run->format != VECTORS_NPY)
        return TG_OK;
    if (isatty(fileno(run->out.stream)))
        return fail(error, TG_ERROR_ARGUMENT, "npy is not text; name a file with -o");
    if (call->words || call->with_ids)
        note(call->monitor,
             "npy holds only numbers; --format tsv gives the same rows with their %s",
             call->words ? "words" : "ids");
    return TG_OK;
}

static tg_status load_inputs(embedding *run, tg_error *error) {
    const invocation *call = run->call;
    if (run->model_path) {
        CHECK(tg_model_load_with(run->model_path, call->options, &run->model, error));
        CHECK(tg_model_label_rules(run->model, call->options, error));
        run->embedder = tg_model_embedder(run->model);
    }
    if (call->plot || !run->model)
        CHECK(tg_dataset_read_all(
            run->data_path, call->plot ? TG_LABELS_OPTIONAL : TG_LABELS_IGNORED, call->options,
            run->model ? tg_model_columns(run->model) : NULL, call->monitor, &run->data, error));
    if (!run->model) {
        CHECK(tg_embedder_learn(run->data, call->options, call->monitor, &run->learnt, error));
        run->embedder = run->learnt;
    }
    return TG_OK;
}

/* ---- Vectors ---- */

static void keep_shown(const embedding *run, const float *vectors, size_t first, size_t count) {
    const map_sample *map = &run->map;
    size_t width = run->file.width;
    for (size_t s = 0; s < map->count; s++)
        if (map->shown[s] >= first && map->shown[s] < first + count)
            memcpy(map->vectors + s * width, vectors + (map->shown[s] - first) * width,
                   width * sizeof *vectors);
}

static tg_status embed_batch(const void *context, const tg_batch *batch, size_t first, int threads,
                             buffer *out, tg_error *error) {
    const embedding *run = context;
    float *vectors = allocate(batch->count * run->file.width, sizeof *vectors);
    tg_status status =
        run->call->words
            ? tg_embed_words(run->embedder, first, batch->count, vectors, error)
            : tg_embed(run->embedder, batch->texts, batch->count, threads, vectors, error);
    if (status == TG_OK) {
        keep_shown(run, vectors, first, batch->count);
        put_vectors(out, &run->file, vectors, batch->ids, first, batch->count);
    }
    free(vectors);
    return status;
}

static tg_status write_vectors(embedding *run, record_source source, size_t width,
                               tg_error *error) {
    size_t count = source.reader ? UNKNOWN_COUNT : source.in_memory.count;
    tg_status status = vector_file_begin(&run->file, run->format, count, width, &run->out, error);
    if (status == TG_OK)
        status = stream_records(&source, &(converter){embed_batch, run}, run->call->threads,
                                run->file.rows, error);
    return vector_file_end(&run->file, source.taken, status, error);
}

static tg_status write_words(embedding *run, tg_error *error) {
    size_t count, width;
    CHECK(tg_embedder_word_shape(run->embedder, &count, &width, error));
    tg_text *words = allocate(count, sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = tg_embedder_word(run->embedder, i);
    tg_status status =
        write_vectors(run, (record_source){.in_memory = {count, words, words}}, width, error);
    free(words);
    return status;
}

static tg_status write_texts(embedding *run, tg_error *error) {
    const tg_dataset *data = run->data;
    record_source source = {0};
    if (data)
        source.in_memory =
            (tg_batch){tg_dataset_size(data), tg_dataset_texts(data), tg_dataset_ids(data)};
    else
        CHECK(tg_reader_open(run->data_path, run->call->options, tg_model_columns(run->model),
                             run->call->monitor, &source.reader, error));
    tg_status status = write_vectors(run, source, tg_embedder_width(run->embedder), error);
    tg_reader_free(source.reader);
    return status;
}

/* ---- The map ---- */

static tg_status write_map(embedding *run, tg_error *error) {
    run->map = map_sample_new(run->call, run->data, run->embedder);
    CHECK(run->writes_vectors ? write_texts(run, error) : map_sample_embed(&run->map, error));
    buffer svg = {0};
    tg_status status = map_sample_draw(&run->map, run->model, &svg, error);
    if (status == TG_OK)
        status = output_write(&run->plot, svg.data, svg.size, error);
    free(svg.data);
    return status;
}

static tg_status embed(embedding *run, tg_error *error) {
    CHECK(assign_operands(run, error));
    CHECK(open_outputs(run, error));
    CHECK(load_inputs(run, error));
    progress_erase();
    return (run->call->words ? write_words : run->call->plot ? write_map : write_texts)(run, error);
}

static tg_status run_embed(const invocation *call, tg_error *error) {
    embedding run = {call};
    tg_status status = output_close(&run.out, embed(&run, error), error);
    status = output_close(&run.plot, status, error);
    map_sample_free(&run.map);
    tg_embedder_free(run.learnt);
    tg_dataset_free(run.data);
    tg_model_free(run.model);
    return status;
}

const command embed_command = {
    .name = "embed",
    .bit = EMBED,
    .synopsis = "[MODEL] DATA",
    .summary = "Turn texts into vectors, or draw a map of them",
    .details = "Each record gives one row, in order. With no MODEL, the vectors are GTPM's, learnt "
               "from DATA\nwithout labels. With --plot, vectors are written only if -o or --format "
               "is given.\n\n"
               "  textgraft embed tickets.tg new.csv -o vectors.npy\n"
               "  textgraft embed tickets.tg tickets.csv --plot map.svg\n"
               "  textgraft embed tickets.csv --words -o words.vec",
    .setting_groups = "reading gtpm map",
    .fewest_operands = 1,
    .most_operands = 2,
    .run = run_embed,
};
