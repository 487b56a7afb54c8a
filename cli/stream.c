/* A worker takes a batch of records, converts it, and leaves it to be written in
 * its turn. With a slow model, one worker spreads each batch over all the threads. With a quick
 * one, reading and formatting weigh as much as the model, so every thread becomes a worker. */
#include "stream.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "progress.h"

/* A quick model's batches are kept small, to stay in cache and to be shared evenly. */
enum { BATCH_RECORDS = 1024, FIRST_BATCH_RECORDS = 128, QUICK_BATCH_BYTES = 1 << 18 };
enum { RESULTS_PER_THREAD = 2 };

/* A table of features takes far less time than this for a byte of text, an encoder far more. */
static const double QUICK_SECONDS_PER_BYTE = 1e-6;

/* A converted batch that waits for its turn, so that its worker need not. */
typedef struct {
    bool ready;
    tg_status status;
    buffer out;
    tg_error error;
} result;

typedef struct {
    const converter *converter;
    atomic_bool stopped; /* no more batches are to be read */

    pthread_mutex_t reading;
    record_source *source;
    size_t batches_read;
    atomic_size_t batch_records; /* the most in the next batch */

    pthread_mutex_t writing;
    pthread_cond_t turn_passed;
    output *out;
    result *results; /* a ring of the turns from batches_written on */
    size_t result_count, batches_written;
    tg_status status; /* of the first batch that failed */
    tg_error *error;
} stream;

typedef struct {
    size_t turn, first;
    tg_batch batch;
    tg_text texts[BATCH_RECORDS], ids[BATCH_RECORDS];
    buffer text_bytes, id_bytes, out;
    tg_error error;
} worker;

/* The reader reuses its memory, so a worker keeps a copy. */
static void copy_texts(tg_text *copies, buffer *bytes, const tg_text *texts, size_t count) {
    bytes->size = 0;
    for (size_t i = 0; i < count; i++)
        put_bytes(bytes, texts[i].size ? texts[i].data : "", texts[i].size);
    for (size_t i = 0, offset = 0; i < count; offset += texts[i++].size)
        copies[i] = (tg_text){bytes->data + offset, texts[i].size};
}

static tg_status next_batch(const record_source *source, size_t most, tg_batch *batch,
                            tg_error *error) {
    if (source->reader)
        return tg_reader_next(source->reader, most, batch, error);
    const tg_batch *all = &source->in_memory;
    size_t left = all->count - source->taken;
    *batch = (tg_batch){left < most ? left : most, all->texts + source->taken,
                        all->ids ? all->ids + source->taken : NULL};
    return TG_OK;
}

static tg_status take_batch(stream *shared, worker *self) {
    tg_batch batch = {0};
    tg_status status = TG_OK;
    pthread_mutex_lock(&shared->reading);
    if (!shared->stopped)
        status = next_batch(shared->source, shared->batch_records, &batch, &self->error);
    size_t count = status == TG_OK ? batch.count : 0;
    if (!count)
        shared->stopped = true;
    self->turn = shared->batches_read++;
    self->first = shared->source->taken;
    shared->source->taken += count;
    self->batch = (tg_batch){count, self->texts, batch.ids ? self->ids : NULL};
    copy_texts(self->texts, &self->text_bytes, batch.texts, count);
    if (batch.ids)
        copy_texts(self->ids, &self->id_bytes, batch.ids, count);
    pthread_mutex_unlock(&shared->reading);
    return status;
}

static void write_result(stream *shared, result *next) {
    if (shared->status == TG_OK && next->status == TG_OK)
        next->status = output_write(shared->out, next->out.data, next->out.size, &next->error);
    if (shared->status == TG_OK && next->status != TG_OK) {
        shared->status = next->status;
        *shared->error = next->error;
        shared->stopped = true;
    }
    next->ready = false;
}

/* Leaves the batch to be written in its turn, and writes those whose turn has come. A failure waits
 * too, so that the one reported is the first in the input. */
static void deliver_batch(stream *shared, worker *self, tg_status status) {
    pthread_mutex_lock(&shared->writing);
    while (self->turn >= shared->batches_written + shared->result_count)
        pthread_cond_wait(&shared->turn_passed, &shared->writing);
    result *place = &shared->results[self->turn % shared->result_count];
    buffer spare = place->out;
    *place = (result){true, status, self->out, self->error};
    self->out = spare;
    for (; (place = &shared->results[shared->batches_written % shared->result_count])->ready;
         shared->batches_written++)
        write_result(shared, place);
    pthread_cond_broadcast(&shared->turn_passed);
    pthread_mutex_unlock(&shared->writing);
}

/* Works until the end or, if it has several threads, until the model proves quick. */
static void work(stream *shared, int threads) {
    worker *self = allocate(1, sizeof *self);
    const converter *job = shared->converter;
    for (bool share = false; !shared->stopped && !share;) {
        tg_status status = take_batch(shared, self);
        double start = seconds_now();
        self->out.size = 0;
        if (self->batch.count)
            status = job->convert(job->context, &self->batch, self->first, threads, &self->out,
                                  &self->error);
        size_t bytes = self->text_bytes.size;
        bool quick = bytes && seconds_now() - start < QUICK_SECONDS_PER_BYTE * (double)bytes;
        size_t fitting = quick ? 1 + QUICK_BATCH_BYTES * self->batch.count / bytes : SIZE_MAX;
        shared->batch_records = fitting < BATCH_RECORDS ? fitting : BATCH_RECORDS;
        deliver_batch(shared, self, status);
        /* Starting threads takes longer than a few records do. */
        share = threads > 1 && quick && self->first + self->batch.count >= FIRST_BATCH_RECORDS;
    }
    free(self->text_bytes.data);
    free(self->id_bytes.data);
    free(self->out.data);
    free(self);
}

tg_status stream_records(record_source *source, const converter *job, int threads, output *out,
                         tg_error *error) {
    threads = threads ? threads : tg_cpu_count();
    stream shared = {.converter = job,
                     .reading = PTHREAD_MUTEX_INITIALIZER,
                     .source = source,
                     .batch_records = FIRST_BATCH_RECORDS,
                     .writing = PTHREAD_MUTEX_INITIALIZER,
                     .turn_passed = PTHREAD_COND_INITIALIZER,
                     .out = out,
                     .error = error};
    shared.result_count = RESULTS_PER_THREAD * (size_t)threads;
    shared.results = allocate(shared.result_count, sizeof *shared.results);
    work(&shared, threads);
    if (!shared.stopped) {
#pragma omp parallel num_threads(threads)
        work(&shared, 1);
    }
    for (size_t i = 0; i < shared.result_count; i++)
        free(shared.results[i].out.data);
    free(shared.results);
    return shared.status;
}
