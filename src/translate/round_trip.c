#include "translate/round_trip.h"

#include <stdio.h>
#include <xxhash.h>

#include "translate/sentences.h"

enum {
    MOST_SOURCE_TOKENS = 1024,
    SHRINK_PARTS = 3 /* a sentence is lost if it comes back this many times shorter */
};

tg_status tg_itinerary_read(const tg_options *options, tg_itinerary *out, tg_error *error) {
    *out =
        (tg_itinerary){.temperature = (float)options->temperature, .seed = (uint32_t)options->seed};
    int language_end = 0, pivots_end = 0;
    sscanf(options->source_language, " %63[^,]%n", out->language, &language_end);
    if (!language_end || options->source_language[language_end])
        return tg_fail(error, TG_ERROR_ARGUMENT,
                       "source_language must name one language, such as English, not '%s'",
                       options->source_language);
    sscanf(options->pivots, " %63[^,], %63[^,]%n", out->pivots[0], out->pivots[1], &pivots_end);
    if (!pivots_end || options->pivots[pivots_end])
        return tg_fail(error, TG_ERROR_ARGUMENT,
                       "pivots must name two languages, such as German,French, not '%s'",
                       options->pivots);
    return TG_OK;
}

/* One sentence on its way through one pivot. */
typedef struct {
    tg_sentence sentence;
    size_t pivot;
    tg_text latest; /* what the last leg gave; empty once the trip has failed */
    tg_request request;
} trip;

typedef struct {
    tg_generator *generator;
    const tg_itinerary *itinerary;
    trip *trips; /* for each paraphrase in turn, its sentences */
    size_t count, capacity;
    size_t *start; /* [paraphrases + 1]: where each one's trips begin */
    tg_arena arena;
    tg_buffer buffer;
} journey;

/* Moves the buffer's bytes into `arena`. */
static tg_status keep_buffer(journey *j, tg_arena *arena, tg_text *out, tg_error *error) {
    *out = (tg_text){tg_arena_copy(arena, j->buffer.data, j->buffer.size), j->buffer.size};
    j->buffer.size = 0;
    return out->data ? TG_OK : tg_out_of_memory(error);
}

static tg_status add_trips(journey *j, tg_text text, size_t pivot, tg_error *error) {
    while (text.size) {
        TG_CHECK(TG_RESERVE(j->trips, j->capacity, j->count + 1, error));
        tg_sentence sentence = tg_take_sentence(&text);
        tg_text words = sentence.words;
        uint64_t stream = XXH3_64bits_withSeed(words.data, words.size, pivot);
        j->trips[j->count++] = (trip){sentence,
                                      pivot,
                                      tg_has_letters(words) ? words : (tg_text){0},
                                      {.random = tg_random_stream(j->itinerary->seed, stream)}};
    }
    return TG_OK;
}

/* ---- One leg ---- */

static tg_status write_prompt(journey *j, const trip *t, bool homeward, tg_text *prompt,
                              tg_error *error) {
    const char *home = j->itinerary->language, *pivot = j->itinerary->pivots[t->pivot];
    char task[3 * TG_LANGUAGE_BYTES];
    int size = snprintf(task, sizeof task, "translate %s to %s: ", homeward ? pivot : home,
                        homeward ? home : pivot);
    TG_CHECK(tg_buffer_append(&j->buffer, task, (size_t)size, error));
    TG_CHECK(tg_buffer_append(&j->buffer, t->latest.data, t->latest.size, error));
    return keep_buffer(j, &j->arena, prompt, error);
}

static bool is_readable(const journey *j, const int32_t *ids, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (ids[i] == j->generator->detokenizer.unknown_id)
            return false;
    return count && count <= MOST_SOURCE_TOKENS;
}

/* Lists a request for each trip that can go on. Both legs get twice the tokens of the first prompt:
 * an output longer than that is going round in circles. */
static tg_status make_requests(journey *j, const tg_lists *prompts, tg_request **requests,
                               size_t *count, tg_error *error) {
    for (size_t i = 0; i < j->count; i++) {
        tg_request *request = &j->trips[i].request;
        size_t length = tg_list_size(prompts, i), limit = request->limit;
        *request =
            (tg_request){tg_list(prompts, i), length, limit ? limit : 2 * length, request->random};
        if (!j->trips[i].latest.size || !is_readable(j, request->source, length))
            continue;
        TG_CHECK(TG_ARENA_NEW(&j->arena, request->output, request->limit, error));
        requests[(*count)++] = request;
    }
    return TG_OK;
}

static tg_status arrive(journey *j, trip *t, bool homeward, tg_error *error) {
    const tg_request *request = &t->request;
    TG_CHECK(tg_detokenize(&j->generator->detokenizer, request->output,
                           request->ended ? request->length : 0, &j->buffer, error));
    tg_text sentence = t->sentence.words, result = {j->buffer.data, j->buffer.size};
    if (SHRINK_PARTS * result.size < sentence.size ||
        (homeward && tg_has_strayed(sentence, result)))
        j->buffer.size = 0;
    return keep_buffer(j, &j->arena, &t->latest, error);
}

static tg_status travel(journey *j, bool homeward, tg_progress_range range, tg_error *error) {
    tg_generator *generator = j->generator;
    tg_text *prompts;
    tg_request **requests;
    TG_CHECK(TG_ARENA_NEW(&j->arena, prompts, j->count, error));
    TG_CHECK(TG_ARENA_NEW(&j->arena, requests, j->count, error));
    for (size_t i = 0; i < j->count; i++)
        TG_CHECK(write_prompt(j, &j->trips[i], homeward, &prompts[i], error));

    tg_status status;
    tg_lists ids = {0};
    size_t count = 0;
    TG_TRY(tg_tokenizer_encode(generator->tokenizer, prompts, j->count, SIZE_MAX,
                               generator->tape.device->threads, &ids, NULL, error));
    TG_TRY(make_requests(j, &ids, requests, &count, error));
    TG_TRY(tg_decode(generator, requests, count, j->itinerary->temperature, range, error));
    for (size_t i = 0; i < j->count; i++)
        TG_TRY(arrive(j, &j->trips[i], homeward, error));
done:
    tg_lists_free(&ids);
    return status;
}

/* ---- The whole trip ---- */

/* Leaves a paraphrase in the buffer. */
static tg_status join(journey *j, size_t paraphrase, tg_trip_count *tally, tg_error *error) {
    bool translated = false;
    for (size_t i = j->start[paraphrase]; i < j->start[paraphrase + 1]; i++) {
        const trip *t = &j->trips[i];
        tg_text words = t->latest.size ? t->latest : t->sentence.words, gap = t->sentence.gap;
        TG_CHECK(tg_buffer_append(&j->buffer, words.data, words.size, error));
        TG_CHECK(tg_buffer_append(&j->buffer, gap.data, gap.size, error));
        translated |= t->latest.size > 0;
        if (tg_has_letters(t->sentence.words)) {
            tally->trips++;
            tally->failures += !t->latest.size;
        }
    }
    if (!translated)
        j->buffer.size = 0;
    return TG_OK;
}

tg_status tg_round_trip(tg_generator *generator, const tg_itinerary *itinerary,
                        const tg_text *texts, size_t count, tg_progress_range range,
                        tg_arena *arena, tg_text *paraphrases, tg_trip_count *tally,
                        tg_error *error) {
    tg_status status;
    journey j = {generator, itinerary};
    TG_TRY(TG_ARENA_NEW(&j.arena, j.start, count * TG_PARAPHRASES + 1, error));
    for (size_t p = 0; p < count * TG_PARAPHRASES; p++) {
        TG_TRY(add_trips(&j, texts[p / TG_PARAPHRASES], p % TG_PARAPHRASES, error));
        j.start[p + 1] = j.count;
    }
    tg_progress_range outward = range, homeward = range;
    outward.last = homeward.first = (range.first + range.last) / 2;
    TG_TRY(travel(&j, false, outward, error));
    TG_TRY(travel(&j, true, homeward, error));
    for (size_t p = 0; p < count * TG_PARAPHRASES; p++) {
        TG_TRY(join(&j, p, tally, error));
        TG_TRY(keep_buffer(&j, arena, &paraphrases[p], error));
    }
done:
    free(j.trips);
    free(j.buffer.data);
    tg_arena_free(&j.arena);
    return status;
}
