#include "method/neural/setup.h"

#include <omp.h>

#include "base/monitor.h"
#include "method/graph_texts.h"
#include "method/neural/footprint.h"
#include "method/workspaces.h"
#include "model/encoder_import.h"
#include "model/stored_weights.h"

/* Independent random streams under the one seed. */
enum { INITIAL_WEIGHTS = 1, DROPOUT, STEPS };

static tg_status load_encoder(tg_trainer *trainer, tg_checkpoint *checkpoint, tg_archive **weights,
                              tg_error *error) {
    const tg_task *task = trainer->task;
    const char *name = task->options->encoder;
    tg_encoder_config config;
    double begun = omp_get_wtime();
    TG_CHECK(tg_checkpoint_open(name, task->monitor, checkpoint, error));
    TG_CHECK(tg_encoder_config_read(checkpoint->config, name, &config, error));
    TG_CHECK(tg_double_mix_plan(&trainer->mixer, task->options, config.layers, error));
    TG_CHECK(tg_checkpoint_load(checkpoint, task->monitor, error));
    trainer->download_seconds = omp_get_wtime() - begun;
    TG_CHECK(tg_archive_new(name, weights, error));
    return tg_encoder_import(&config, checkpoint->weights, *weights, error);
}

static tg_status build_graph(tg_trainer *trainer, bool has_network, bool mixes, tg_error *error) {
    const tg_task *task = trainer->task;
    trainer->document_count = task->train_count + task->unlabeled_count;
    TG_CHECK(tg_graph_texts(task, task->train_count, &trainer->documents, error));

    /* Even a lone encoder keeps the words, to tell when a text is like nothing it has seen. */
    tg_corpus *corpus = &trainer->corpus;
    TG_CHECK(tg_corpus_build(trainer->documents, trainer->document_count,
                             tg_graph_word_limits(task->options), task->threads, corpus, error));
    size_t words = corpus->vocabulary.count;
    if (!words)
        return tg_fail(error, TG_ERROR_FORMAT,
                       "no word of the training texts occurs often enough; check the text column, "
                       "or lower min_count");
    if (!has_network && !mixes)
        return TG_OK;
    TG_CHECK(tg_graph_build(&corpus->documents, words, tg_graph_settings(task->options),
                            task->threads, &trainer->graph, error));
    tg_lists_free(&corpus->documents);
    const tg_csr *adjacency = &trainer->graph.adjacency;
    tg_note(task->monitor, "graph: %zu documents, %zu words, %zu edges", trainer->document_count,
            words, (tg_csr_entries(adjacency) - adjacency->rows) / 2);
    return mixes ? tg_double_mix_link(&trainer->mixer, &corpus->vocabulary, &trainer->graph, error)
                 : TG_OK;
}

/* Smaller encoders take larger steps: 2.5e-5 at base size, 1e-4 for MiniLM-L6. */
static double encoder_rate(const tg_options *options, const tg_encoder_config *config) {
    double size = (double)(config->width * config->layers) / (768 * 12);
    return options->encoder_rate > 0 ? options->encoder_rate : 2.5e-5 / fmax(size, 0.125);
}

static tg_status build_network(tg_trainer *trainer, const tg_archive *weights, tg_error *error) {
    const tg_options *options = trainer->task->options;
    tg_network *network = &trainer->network;
    tg_parameters *set = &network->parameters;
    *set = (tg_parameters){trainer->tape.device,
                           true,
                           weights ? tg_stored_weights : NULL,
                           weights,
                           tg_random_stream((uint64_t)options->seed, INITIAL_WEIGHTS),
                           tg_trains_in_bytes(options)};
    float decay = (float)options->weight_decay, l2 = (float)options->graph_l2;
    network->groups = (tg_network_groups){
        .encoder = {(float)encoder_rate(options, &network->blueprint.encoder), decay},
        .head = {(float)options->head_rate, decay},
        .graph_ends = {(float)options->graph_rate, 0, l2 / 20},
        .graph_layers = {(float)options->graph_rate, 0, l2},
        .word_vectors = {(float)(options->word_rate * log2((double)trainer->task->classes))},
    };
    network->blueprint.options.graph_dropout = options->graph_dropout;
    memcpy(network->blueprint.options.device, options->device, sizeof options->device);
    TG_CHECK(tg_network_declare(network, error));
    set->lookup = NULL;
    if (tg_has_graph(network))
        tg_tape_keep(&trainer->tape, &trainer->graph.adjacency);

    if (tg_has_encoder(network)) {
        trainer->bank = tg_parameters_hold(set, trainer->document_count,
                                           network->blueprint.encoder.width, set->device->compute);
    } else {
        size_t nodes = trainer->graph.adjacency.rows, width = network->graph.config.width;
        tg_parameter_spec spec = {TG_TABLE,
                                  nodes,
                                  width,
                                  .spread = sqrtf(6 / (float)(nodes + width)),
                                  .group = &network->groups.graph_ends,
                                  .transient = true};
        trainer->node_inputs = tg_declare(set, spec, "graph.node_inputs");
    }
    return tg_device_check(set->device, error);
}

tg_status tg_trainer_open(tg_trainer *trainer, const tg_task *task, tg_archive *archive,
                          tg_error *error) {
    const tg_options *options = task->options;
    bool has_encoder = !tg_is(options->encoder, "none"), has_graph = !tg_is(options->graph, "none");
    if (!has_encoder && !has_graph)
        return tg_fail(error, TG_ERROR_ARGUMENT, "encoder and graph cannot both be none");
    TG_CHECK(tg_open_device(options, task->threads, &trainer->tape.device, error));
    trainer->task = task;
    trainer->random = tg_random_stream((uint64_t)options->seed, STEPS);
    trainer->tape.random = tg_random_stream((uint64_t)options->seed, DROPOUT);
    /* Learned node inputs get their gradients only through the whole graph. */
    trainer->whole_graph = has_graph && (!has_encoder || tg_is(options->graph_step, "whole"));

    tg_status status;
    tg_checkpoint checkpoint = {0};
    tg_archive *weights = NULL;
    if (has_encoder)
        TG_TRY(load_encoder(trainer, &checkpoint, &weights, error));
    TG_TRY(build_graph(trainer, has_graph, has_encoder && options->mix_share > 0, error));
    TG_TRY(tg_blueprint_store(options, has_encoder ? &checkpoint : NULL,
                              &trainer->corpus.vocabulary, has_graph ? &trainer->graph : NULL,
                              archive, error));
    TG_TRY(tg_blueprint_open(archive, options->encoder, task->classes, task->multi_label,
                             &trainer->network.blueprint, error));
    TG_TRY(tg_check_footprint(trainer, error));
    status = build_network(trainer, weights, error);
done:
    tg_archive_free(weights);
    tg_checkpoint_close(&checkpoint);
    return status;
}

void tg_trainer_close(tg_trainer *trainer) {
    tg_network_free(&trainer->network);
    tg_tape_free(&trainer->tape);
    tg_device_close(trainer->tape.device);
    tg_double_mix_free(&trainer->mixer);
    tg_graph_free(&trainer->graph);
    tg_corpus_free(&trainer->corpus);
    free(trainer->documents);
}
