/* Back-translation of a dataset, in parts that a journal keeps. */
#include <xxhash.h>

#include "base/monitor.h"
#include "base/threads.h"
#include "data/dataset.h"
#include "method/workspaces.h"
#include "translate/journal.h"

/* A part has about this much text: enough to keep the decoder's lanes full for most of its time,
 * and little enough to lose. The parts' bounds depend only on the texts. */
enum { PART_BYTES = 1 << 16 };

typedef struct {
    const tg_dataset *data;
    const tg_monitor *monitor;
    tg_options options;
    tg_itinerary itinerary;
    tg_device *device;
    tg_generator *generator;
    tg_journal journal;
    tg_augmentation run;
} augmenter;

/* A hash of all that decides the paraphrases. */
static uint64_t fingerprint(const augmenter *a) {
    uint64_t hash = tg_generator_identity(a->generator);
    hash = XXH3_64bits_withSeed(&a->itinerary, sizeof a->itinerary, hash);
    hash = XXH3_64bits_withSeed(a->options.precision, strlen(a->options.precision), hash);
    for (size_t i = 0; i < a->data->count; i++)
        hash = XXH3_64bits_withSeed(a->data->texts[i].data, a->data->texts[i].size, hash);
    return hash;
}

static tg_status prepare(augmenter *a, const char *journal, tg_error *error) {
    const tg_options *options = &a->options;
    bool integer = tg_is(options->precision, "auto") || tg_is(options->precision, "int8");
    TG_CHECK(tg_itinerary_read(options, &a->itinerary, error));
    TG_CHECK(tg_open_device(options, tg_thread_count((int)options->threads), &a->device, error));
    TG_CHECK(tg_generator_open(options->translator, a->device, integer, a->monitor, &a->generator,
                               error));
    TG_CHECK(TG_NEW(a->run.paraphrases, a->run.texts * TG_PARAPHRASES, error));
    if (journal)
        TG_CHECK(tg_journal_open(&a->journal, journal, fingerprint(a), &a->run, error));
    if (a->run.done)
        tg_note(a->monitor, "resuming: %s holds %zu of the %zu texts", journal, a->run.done,
                a->run.texts);
    return TG_OK;
}

static uint64_t bytes_of(const tg_text *texts, size_t count) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += texts[i].size;
    return bytes;
}

static tg_status translate_parts(augmenter *a, tg_error *error) {
    tg_augmentation *run = &a->run;
    const tg_text *texts = a->data->texts;
    tg_progress_range range = {a->monitor, .last = bytes_of(texts, run->done),
                               .total = bytes_of(texts, run->texts)};
    while (run->done < run->texts) {
        size_t first = run->done;
        range.first = range.last;
        while (run->done < run->texts && range.last - range.first < PART_BYTES)
            range.last += texts[run->done++].size;
        TG_CHECK(tg_round_trip(a->generator, &a->itinerary, texts + first, run->done - first, range,
                               run->arena, run->paraphrases + first * TG_PARAPHRASES, &run->tally,
                               error));
        TG_CHECK(tg_journal_append(&a->journal, run, first, error));
    }
    return tg_progress(a->monitor, "translating", range.total, range.total, error);
}

tg_status tg_dataset_augment(tg_dataset *dataset, const char *journal, const tg_options *options,
                             const tg_monitor *monitor, tg_error *error) {
    tg_status status;
    augmenter a = {dataset, monitor, tg_options_or_defaults(options),
                   .run = {.texts = dataset->count, .arena = &dataset->arena}};
    TG_TRY(prepare(&a, journal, error));
    TG_TRY(translate_parts(&a, error));
    if (a.run.tally.failures)
        tg_note(monitor,
                "%zu of %zu round trips left their sentence as it was: the translator lacks its "
                "characters, never finished it, or kept too little of it",
                a.run.tally.failures, a.run.tally.trips);
    free(dataset->paraphrases);
    dataset->paraphrases = a.run.paraphrases;
    a.run.paraphrases = NULL;
done:
    free(a.run.paraphrases);
    tg_journal_close(&a.journal);
    tg_generator_free(a.generator);
    tg_device_close(a.device);
    return status;
}

const tg_text *tg_dataset_paraphrases(const tg_dataset *dataset) {
    return dataset->paraphrases;
}
