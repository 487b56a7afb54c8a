#include "data/source.h"

#include <errno.h>

enum { UTF8_BYTES_PER_INPUT_BYTE = 12 }; /* TSCII, iconv's worst case, gives four characters */

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

/* What people pass by mistake, known by the bytes at an offset. */
static const struct {
    size_t offset;
    const char *signature, *explanation;
} other_files[] = {
    {0, "PK\3\4", "a spreadsheet (.xlsx, .ods) or a zip archive; save it as CSV, or unpack it"},
    {0, "\xd0\xcf\x11\xe0", "an Excel workbook (.xls); save it as CSV"},
    {0, "PAR1\x15", "a Parquet file; export it as CSV or JSON Lines"},
    {0, "SQLite format 3", "an SQLite database; export the table as CSV"},
    {0, "%PDF-", "a PDF document; extract its text first"},
    {4, "1AY&SY", "compressed with bzip2; pipe it through bzcat and read '-'"},
    {0, "\xfd\x37zXZ", "compressed with xz; pipe it through xzcat and read '-'"},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd; pipe it through zstdcat and read '-'"},
};

static tg_text window_of(const tg_source *source) {
    return (tg_text){source->window.data, source->window.size};
}

static tg_status append_chunk(tg_stream *stream, tg_buffer *buffer, tg_error *error) {
    size_t size;
    TG_CHECK(TG_RESERVE(buffer->data, buffer->capacity, buffer->size + TG_CHUNK_BYTES, error));
    TG_CHECK(tg_stream_read(stream, buffer->data + buffer->size, &size, error));
    buffer->size += size;
    return TG_OK;
}

static tg_status append_decoded_chunk(tg_source *source, tg_error *error) {
    tg_buffer *from = &source->undecoded, *to = &source->window;
    TG_CHECK(append_chunk(&source->stream, from, error));
    size_t room = (from->size + 1) * UTF8_BYTES_PER_INPUT_BYTE;
    TG_CHECK(TG_RESERVE(to->data, to->capacity, to->size + room, error));
    char *in = from->data, *out = to->data + to->size;
    bool failed = iconv(source->decoder, &in, &from->size, &out, &room) == (size_t)-1;
    source->undecodable = failed && (errno != EINVAL || source->stream.ended);
    if (source->stream.ended) /* some decoders hold a letter back in case an accent follows */
        iconv(source->decoder, NULL, NULL, &out, &room);
    memmove(from->data, in, from->size);
    to->size = (size_t)(out - to->data);
    return TG_OK;
}

/* Forgets what the reader has passed, once that is most of the window, and reads one more chunk. */
static tg_status extend_window(tg_source *source, tg_error *error) {
    tg_buffer *window = &source->window;
    size_t passed = source->needed_from - source->window_offset;
    if (passed > window->size / 2) {
        window->size -= passed;
        memmove(window->data, window->data + passed, window->size);
        source->window_offset += passed;
    }
    TG_CHECK(source->decoder ? append_decoded_chunk(source, error)
                             : append_chunk(&source->stream, window, error));
    source->ended = source->stream.ended && !source->undecodable;
    return TG_OK;
}

static tg_status encoding_failure(const tg_source *source, size_t line, tg_error *error) {
    return tg_fail_at(error, source->name, line,
                      "this is not %s text; name the file's encoding with --encoding, such as "
                      "windows-1252 or utf-16",
                      source->decoder ? source->encoding : "UTF-8");
}

static tg_status refuse_other_files(const tg_source *source, tg_error *error) {
    tg_text start = window_of(source);
    for (size_t i = 0; i < TG_COUNT(other_files); i++)
        if (start.size > other_files[i].offset &&
            tg_starts_with(tg_between(start.data + other_files[i].offset, tg_end(start)),
                           other_files[i].signature))
            return tg_fail(error, TG_ERROR_FORMAT, "%s is %s", source->name,
                           other_files[i].explanation);
    /* Text in a wider encoding can pass for UTF-8 that is full of NULs. */
    bool wide = start.size >= 2 && (!start.data[0] || !start.data[1]);
    return wide ? encoding_failure(source, 1, error) : TG_OK;
}

/* Leaves out what stands between two quotes, where a cell has line breaks of its own. */
static size_t count_unquoted(tg_text rest, char byte) {
    size_t count = 0;
    tg_text piece;
    for (bool quoted = false; tg_take_piece(&rest, tg_span("\""), &piece); quoted = !quoted) {
        bool closed = tg_end(piece) != tg_end(rest);
        count += quoted && closed ? 0 : tg_count_byte(piece, byte);
    }
    return count;
}

/* Lines end in CR only where the first one does and most others do; elsewhere a CR is text. */
static char find_line_end(tg_text start) {
    const char *feed = memchr(start.data, '\n', start.size);
    tg_text first = tg_trim(feed ? tg_between(start.data, feed) : start);
    if (!tg_has_byte(first, '\r'))
        return '\n';
    size_t returns = count_unquoted(start, '\r'), feeds = count_unquoted(start, '\n');
    bool one_whole_line = feed && feed + 1 == tg_end(start);
    return returns > 2 * feeds && !one_whole_line ? '\r' : '\n';
}

static bool start_has_arrived(const tg_source *source) {
    return source->ended || source->undecodable || source->window.size >= TG_CHUNK_BYTES ||
           (source->streaming && tg_has_byte(window_of(source), '\n'));
}

tg_status tg_source_open(tg_source *source, const char *path, const char *encoding, bool streaming,
                         tg_error *error) {
    if (*encoding) {
        iconv_t decoder = iconv_open("UTF-8", encoding);
        if ((intptr_t)decoder == -1)
            return tg_fail(error, TG_ERROR_ARGUMENT,
                           "there is no encoding '%s'; 'iconv -l' lists them", encoding);
        source->decoder = decoder;
    }
    TG_CHECK(tg_stream_open(&source->stream, path, error));
    source->name = source->stream.name;
    source->encoding = encoding;
    source->streaming = streaming;
    do
        TG_CHECK(extend_window(source, error));
    while (!start_has_arrived(source));
    source->line_end = find_line_end(window_of(source));
    return refuse_other_files(source, error);
}

/* The line at `cursor` with its line end, if it has one. */
static tg_status find_line(tg_source *source, tg_cursor cursor, bool wait, tg_text *line,
                           tg_error *error) {
    for (size_t searched = 0;;) {
        tg_text rest = tg_between(tg_source_at(source, cursor), tg_end(window_of(source)));
        const char *end = memchr(rest.data + searched, source->line_end, rest.size - searched);
        if (end || (source->ended && rest.size)) {
            *line = end ? tg_between(rest.data, end + 1) : rest;
            return TG_OK;
        }
        if (source->undecodable)
            return encoding_failure(source, cursor.line, error);
        if (rest.size > TG_RECORD_BYTES)
            return tg_fail_at(error, source->name, cursor.line,
                              "the line is longer than %d MB; split it into several records",
                              TG_RECORD_MEGABYTES);
        if (source->ended || (source->streaming && !wait && !tg_stream_ready(&source->stream)))
            return TG_OK;
        searched = rest.size;
        TG_CHECK(extend_window(source, error));
    }
}

tg_status tg_source_line(tg_source *source, tg_cursor *cursor, bool wait, tg_text *line,
                         tg_error *error) {
    tg_text found = *line = (tg_text){0};
    TG_CHECK(find_line(source, *cursor, wait, &found, error));
    if (!found.data)
        return TG_OK;
    if (!tg_is_utf8(found))
        return encoding_failure(source, cursor->line, error);
    cursor->offset += found.size;
    cursor->line++;
    found.size -= found.data[found.size - 1] == source->line_end;
    found.size -= found.size && found.data[found.size - 1] == '\r';
    if (tg_starts_with(found, BYTE_ORDER_MARK)) /* on any line: files get concatenated */
        found = tg_between(found.data + strlen(BYTE_ORDER_MARK), tg_end(found));
    *line = found;
    return TG_OK;
}

void tg_source_close(tg_source *source) {
    tg_stream_close(&source->stream);
    if (source->decoder)
        iconv_close(source->decoder);
    free(source->undecoded.data);
    free(source->window.data);
}
