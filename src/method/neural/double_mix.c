#include "method/neural/double_mix.h"

#include <math.h>

tg_status tg_double_mix_plan(tg_double_mix *mixer, const tg_options *options, size_t depth,
                             tg_error *error) {
    mixer->options = options;
    for (const char *at = options->mix_layers; mixer->layer_count < TG_MOST_MIX_LAYERS;) {
        char *end;
        long twelfths = strtol(at, &end, 10);
        if (end == at || twelfths < 0 || twelfths > 12 || (*end && *end != ','))
            break;
        mixer->layers[mixer->layer_count++] = ((size_t)twelfths * depth + 6) / 12;
        if (!*end)
            return TG_OK;
        at = end + 1;
    }
    return tg_fail(error, TG_ERROR_ARGUMENT,
                   "mix_layers must list numbers from 0 to 12, such as 9,10,12, not '%s'",
                   options->mix_layers);
}

static void find_substitutes(const tg_vocabulary *vocabulary, const tg_graph *graph, size_t word,
                             int32_t best[TG_SUBSTITUTES]) {
    const tg_csr *p = &graph->adjacency;
    size_t row = graph->documents + word;
    float weights[TG_SUBSTITUTES] = {0};
    for (size_t i = 0; i < TG_SUBSTITUTES; i++)
        best[i] = TG_UNKNOWN;
    for (size_t e = p->start[row]; e < p->start[row + 1]; e++) {
        size_t node = (size_t)p->column[e], at = TG_SUBSTITUTES - 1;
        if (node < graph->documents || node == row || p->value[e] <= weights[at] ||
            tg_is_punctuation(tg_vocabulary_string(vocabulary, node - graph->documents)))
            continue;
        for (; at > 0 && p->value[e] > weights[at - 1]; at--) {
            weights[at] = weights[at - 1];
            best[at] = best[at - 1];
        }
        weights[at] = p->value[e];
        best[at] = (int32_t)(node - graph->documents);
    }
}

tg_status tg_double_mix_link(tg_double_mix *mixer, const tg_vocabulary *vocabulary,
                             const tg_graph *graph, tg_error *error) {
    mixer->vocabulary = vocabulary;
    TG_CHECK(TG_NEW(mixer->substitutes, graph->words, error));
    for (size_t word = 0; word < graph->words; word++)
        find_substitutes(vocabulary, graph, word, mixer->substitutes[word]);
    return TG_OK;
}

void tg_double_mix_free(tg_double_mix *mixer) {
    free(mixer->substitutes);
}

/* The original weighs max(b, 1 - b), b ~ Beta(alpha, alpha). The other two share the rest by
 * Dirichlet(1, 1), which is a uniform split. */
tg_mix tg_draw_mix(const tg_double_mix *mixer, tg_random *random) {
    size_t layer = mixer->layers[tg_random_below(random, mixer->layer_count)];
    double beta = tg_random_beta(random, mixer->options->mix_alpha);
    double rest = fmin(beta, 1 - beta), split = tg_random_uniform(random);
    return (tg_mix){layer, {(float)(1 - rest), (float)(rest * split), (float)(rest * (1 - split))}};
}

/* A neighbour of `word`; of size 0 if it has none. */
static tg_text draw_substitute(const tg_double_mix *mixer, tg_text word, tg_random *random) {
    int32_t id = tg_is_punctuation(word) ? TG_UNKNOWN : tg_vocabulary_find(mixer->vocabulary, word);
    size_t count = 0;
    while (id != TG_UNKNOWN && count < TG_SUBSTITUTES &&
           mixer->substitutes[id][count] != TG_UNKNOWN)
        count++;
    if (!count)
        return (tg_text){0};
    size_t chosen = (size_t)mixer->substitutes[id][tg_random_below(random, count)];
    return tg_vocabulary_string(mixer->vocabulary, chosen);
}

static tg_status perturb_text(const tg_double_mix *mixer, tg_text text, bool replace,
                              tg_random *random, tg_buffer *out, tg_error *error) {
    tg_word_reader reader;
    tg_words_begin(&reader, text);
    /* Words far past the encoder's limit would never be read. */
    for (int64_t kept = 0; kept < 4 * mixer->options->max_tokens * mixer->options->max_windows;) {
        const char *begin = (const char *)reader.at;
        tg_text word = tg_words_next(&reader);
        if (!word.size)
            break;
        tg_text piece = {begin, (size_t)((const char *)reader.at - begin)}; /* with its spaces */
        if (tg_random_uniform(random) < mixer->options->perturbation) {
            if (!replace)
                continue;
            tg_text substitute = draw_substitute(mixer, word, random);
            if (substitute.size) {
                TG_CHECK(tg_buffer_append(out, " ", (uint8_t)*begin <= ' ', error));
                piece = substitute;
            }
        }
        TG_CHECK(tg_buffer_append(out, piece.data, piece.size, error));
        kept++;
    }
    return TG_OK;
}

static tg_text paraphrase_of(const tg_task *task, size_t text, size_t which) {
    _Static_assert(TG_STREAMS == 1 + TG_PARAPHRASES, "each perturbed stream has a paraphrase");
    return task->paraphrases ? task->paraphrases[text * TG_PARAPHRASES + which] : (tg_text){0};
}

tg_status tg_perturb(const tg_double_mix *mixer, const tg_task *task, const size_t *batch,
                     size_t count, tg_random *random, tg_arena *arena, tg_text *streams,
                     tg_error *error) {
    tg_status status = TG_OK;
    tg_buffer buffer = {0};
    for (size_t i = 0; i < count; i++) {
        tg_text *stream = streams + i * TG_STREAMS;
        stream[0] = task->texts[batch[i]];
        for (size_t k = 1; k < TG_STREAMS; k++) {
            stream[k] = paraphrase_of(task, batch[i], k - 1);
            if (stream[k].size)
                continue;
            buffer.size = 0;
            TG_TRY(perturb_text(mixer, stream[0], k == 2, random, &buffer, error));
            stream[k] = (tg_text){tg_arena_copy(arena, buffer.data, buffer.size), buffer.size};
            TG_TRY(stream[k].data ? TG_OK : tg_out_of_memory(error));
        }
    }
done:
    free(buffer.data);
    return status;
}
