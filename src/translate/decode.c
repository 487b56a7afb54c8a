/* Each step reads all the decoder's weights, so it pays only with many rows. The cache is therefore
 * divided into lanes, and a lane whose sequence has ended takes the next that waits. Sequences go
 * longest first: any that waits fits any lane, and the shortest are left for the thinning end. */
#include "translate/decode.h"

#include "base/monitor.h"

enum {
    MOST_LANES = 128,
    REFILL_PARTS = 8,     /* lanes are refilled once one in this many is idle */
    ENCODED_TOKENS = 1024 /* at once; bounds the encoder's memory */
};

typedef struct {
    tg_generator *generator;
    float temperature;
    tg_request **waiting, **end;
    size_t lanes, busy;                      /* the busy lanes come first */
    tg_translation translations[MOST_LANES]; /* an idle lane keeps its first_row */
    tg_request *requests[MOST_LANES];
    size_t rows_done;
} batch;

static size_t rows_of(const tg_request *request) {
    return request->source_length + request->limit;
}

static int longest_first(const void *left, const void *right) {
    const tg_request *a = *(tg_request *const *)left, *b = *(tg_request *const *)right;
    if (rows_of(a) != rows_of(b))
        return rows_of(a) > rows_of(b) ? -1 : 1;
    return (a > b) - (a < b);
}

static void lay_lanes(batch *b) {
    for (size_t row = 0; b->lanes < MOST_LANES && b->waiting + b->lanes < b->end; b->lanes++) {
        b->translations[b->lanes].first_row = row;
        row += rows_of(b->waiting[b->lanes]);
        if (row > TG_CACHE_ROWS)
            break;
    }
}

static tg_status refill(batch *b, tg_error *error) {
    const tg_translator *translator = &b->generator->translator;
    while (b->busy < b->lanes && b->waiting < b->end) {
        size_t first = b->busy, tokens = 0;
        for (; b->busy < b->lanes && b->waiting < b->end && tokens < ENCODED_TOKENS; b->busy++) {
            tg_request *request = b->requests[b->busy] = *b->waiting++;
            tg_translation *lane = &b->translations[b->busy];
            *lane = (tg_translation){lane->first_row, request->source, request->source_length,
                                     .token = translator->config.start_id};
            tokens += request->source_length;
        }
        tg_translator_begin(&b->generator->tape, translator, b->translations + first,
                            b->busy - first);
        TG_CHECK(tg_tape_finish(&b->generator->tape, error));
    }
    return TG_OK;
}

/* The last busy lane takes this one's place. */
static void make_idle(batch *b, size_t lane) {
    tg_translation idle = b->translations[lane];
    b->rows_done += rows_of(b->requests[lane]);
    b->busy--;
    b->translations[lane] = b->translations[b->busy];
    b->requests[lane] = b->requests[b->busy];
    b->translations[b->busy] = idle;
}

static void advance(batch *b, size_t lane, int32_t token) {
    tg_request *request = b->requests[lane];
    request->ended = (size_t)token == b->generator->translator.config.end_id;
    if (!request->ended)
        request->output[request->length++] = token;
    b->translations[lane].token = (size_t)token;
    b->translations[lane].position++;
    if (request->ended || request->length == request->limit)
        make_idle(b, lane);
}

static tg_status step(batch *b, tg_error *error) {
    tg_tape *tape = &b->generator->tape;
    float draws[MOST_LANES];
    int32_t chosen[MOST_LANES];
    for (size_t lane = 0; lane < b->busy; lane++)
        draws[lane] = (float)(tg_random_next(&b->requests[lane]->random) >> 40) * 0x1p-24F;
    tg_sample(tape, tg_translator_step(tape, &b->generator->translator, b->translations, b->busy),
              b->temperature, draws, chosen);
    TG_CHECK(tg_tape_finish(tape, error));
    for (size_t lane = b->busy; lane-- > 0;) {
        if (chosen[lane] < 0)
            return tg_fail(error, TG_ERROR_NUMERIC,
                           "%s gives scores that are not finite; fetch or export it again",
                           b->generator->checkpoint.name);
        advance(b, lane, chosen[lane]);
    }
    return TG_OK;
}

tg_status tg_decode(tg_generator *generator, tg_request *const *requests, size_t count,
                    float temperature, tg_progress_range range, tg_error *error) {
    tg_status status = TG_OK;
    tg_request **queue;
    TG_CHECK(TG_NEW(queue, count, error));
    size_t rows = 0;
    for (size_t i = 0; i < count; i++) {
        queue[i] = requests[i];
        rows += rows_of(queue[i]);
    }
    qsort(queue, count, sizeof *queue, longest_first);
    batch b = {generator, temperature, queue, queue + count};
    lay_lanes(&b);
    while (b.busy || b.waiting < b.end) {
        double share = (double)b.rows_done / (double)rows;
        uint64_t done = range.first + (uint64_t)(share * (double)(range.last - range.first));
        TG_TRY(tg_progress(range.monitor, "translating", done, range.total, error));
        if (REFILL_PARTS * (b.lanes - b.busy) >= b.lanes)
            TG_TRY(refill(&b, error));
        TG_TRY(step(&b, error));
    }
done:
    free(queue);
    return status;
}
