/* The streaming reader: records, gathered into batches. */
#include "data/records.h"

enum { BATCH_BYTES = 4 << 20 };

/* Strings end to end. Their data pointers are set once the bytes have stopped moving. */
typedef struct {
    tg_text *items;
    size_t capacity;
    tg_buffer bytes;
} string_batch;

struct tg_reader {
    tg_records *records;
    string_batch texts, ids;
    tg_error failure; /* kept back until the records before it have been handed over */
};

tg_status tg_reader_open(const char *path, const tg_options *options, const tg_columns *preferred,
                         const tg_monitor *monitor, tg_reader **reader, tg_error *error) {
    tg_reader *opened;
    TG_CHECK(TG_NEW(opened, 1, error));
    tg_status status = tg_records_open(path, TG_LABELS_IGNORED, true, options, preferred, monitor,
                                       &opened->records, error);
    if (status == TG_OK)
        *reader = opened;
    else
        free(opened);
    return status;
}

static tg_status store(string_batch *batch, size_t index, tg_text text, tg_error *error) {
    TG_CHECK(TG_RESERVE(batch->items, batch->capacity, index + 1, error));
    batch->items[index].size = text.size;
    return tg_buffer_append(&batch->bytes, text.data, text.size, error);
}

static const tg_text *finish(string_batch *batch, size_t count) {
    const char *at = batch->bytes.data ? batch->bytes.data : "";
    for (size_t i = 0; i < count; i++) {
        batch->items[i].data = at;
        at += batch->items[i].size;
    }
    return batch->items;
}

static tg_status gather(tg_reader *reader, size_t limit, bool with_ids, size_t *count) {
    tg_error *error = &reader->failure;
    reader->texts.bytes.size = reader->ids.bytes.size = 0;
    while (*count < limit && reader->texts.bytes.size + reader->ids.bytes.size < BATCH_BYTES) {
        tg_record record;
        TG_CHECK(tg_records_next(reader->records, *count == 0, &record, error));
        if (!record.line)
            break;
        TG_CHECK(store(&reader->texts, *count, record.text, error));
        if (with_ids)
            TG_CHECK(store(&reader->ids, *count, tg_trim(record.id), error));
        ++*count;
    }
    return TG_OK;
}

tg_status tg_reader_next(tg_reader *reader, size_t limit, tg_batch *batch, tg_error *error) {
    if (!limit)
        return tg_fail(error, TG_ERROR_ARGUMENT, "a batch must have room for a record");
    bool with_ids = *reader->records->options.id;
    size_t count = 0;
    tg_status status = reader->failure.status;
    if (status == TG_OK)
        status = reader->failure.status = gather(reader, limit, with_ids, &count);
    if (status != TG_OK && !count)
        return tg_fail(error, status, "%s", reader->failure.message);
    *batch = (tg_batch){count, finish(&reader->texts, count),
                        with_ids ? finish(&reader->ids, count) : NULL};
    return TG_OK;
}

void tg_reader_free(tg_reader *reader) {
    if (!reader)
        return;
    tg_records_free(reader->records);
    free(reader->texts.items);
    free(reader->texts.bytes.data);
    free(reader->ids.items);
    free(reader->ids.bytes.data);
    free(reader);
}
