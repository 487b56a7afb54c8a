#include "method/neural/footprint.h"

#include <unistd.h>

#include "base/cgroup.h"
#include "method/workspaces.h"

/* The estimate is a floor, with activations in bf16, so that no job that fits is refused. A weight
 * has its master, gradient and moments, its rounded form, and its copy from the best epoch. */
enum { STATE_BYTES = 17, ACTIVATION_BYTES = 2, EDGE_BYTES = 8, KEPT_PER_GRAPH_LAYER = 3 };

typedef struct {
    double bytes;
    const char *remedy;
} need;

double tg_weight_bytes(const tg_encoder_config *encoder) {
    return STATE_BYTES * (double)tg_encoder_weight_count(encoder);
}

double tg_memory_allowed(const tg_options *options) {
    if (options->max_memory > 0)
        return 1e9 * options->max_memory;
    return fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE),
                (double)tg_memory_quota(TG_OWN_CGROUPS));
}

static need activations(const tg_trainer *trainer) {
    const tg_task *task = trainer->task;
    const tg_options *options = task->options;
    const tg_blueprint *blueprint = &trainer->network.blueprint;
    const tg_encoder_config *encoder = &blueprint->encoder;
    double texts = (double)task->train_count;
    double step =
        tg_guess_tokens(task->texts, task->train_count, tg_window_reach(blueprint->limits));
    if (options->batch_size)
        step *= fmin(1, (double)options->batch_size / texts);
    step *= options->mix_share > 0 ? TG_STREAMS : 1;
    double token = (double)(encoder->layers * (7 * encoder->width + 2 * encoder->inner));
    if (trainer->whole_graph)
        return (need){ACTIVATION_BYTES * token * step, "lower batch_size or max_tokens"};
    return (need){ACTIVATION_BYTES * token * fmin(step, (double)tg_batch_tokens(options)),
                  "lower batch_tokens"};
}

static need graph(const tg_trainer *trainer) {
    const tg_options *options = trainer->task->options;
    const tg_csr *adjacency = &trainer->graph.adjacency;
    if (!tg_has_graph(&trainer->network))
        return (need){0};
    double nodes = (double)adjacency->rows, words = (double)trainer->graph.words;
    double layers = tg_is(options->graph, "gcnii") ? (double)options->graph_layers : 2;
    double cached = 2 * layers * words;
    double passing = KEPT_PER_GRAPH_LAYER * nodes * (trainer->whole_graph ? layers : 1);
    double learned =
        (tg_has_encoder(&trainer->network) ? 0 : nodes) + (options->word_rate > 0 ? words : 0);
    double column = ACTIVATION_BYTES * (cached + passing) + STATE_BYTES * learned;
    double inputs = 2 * nodes * (double)trainer->network.blueprint.encoder.width;
    return (need){column * (double)options->graph_width + ACTIVATION_BYTES * inputs +
                      EDGE_BYTES * (double)tg_csr_entries(adjacency),
                  "lower graph_width, graph_layers, max_words or neighbors"};
}

tg_status tg_check_footprint(const tg_trainer *trainer, tg_error *error) {
    const tg_options *options = trainer->task->options;
    if (tg_wants_cuda(options)) /* the device reports its own shortage */
        return TG_OK;
    need needs[] = {
        {tg_weight_bytes(&trainer->network.blueprint.encoder), "choose a smaller encoder"},
        activations(trainer),
        graph(trainer)};
    double total = 0, allowed = tg_memory_allowed(options);
    need largest = needs[0];
    for (size_t i = 0; i < TG_COUNT(needs); i++) {
        total += needs[i].bytes;
        largest = needs[i].bytes > largest.bytes ? needs[i] : largest;
    }
    if (total <= allowed)
        return TG_OK;
    return tg_fail(
        error, TG_ERROR_MEMORY,
        "training needs at least %.3g GB of memory, and has %.3g (max_memory); %s, which "
        "accounts for %.3g",
        total / 1e9, allowed / 1e9, largest.remedy, largest.bytes / 1e9);
}
