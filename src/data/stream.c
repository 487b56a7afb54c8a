#include "data/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

enum { GZIP_FIRST_BYTE = 0x1f, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

tg_status tg_stream_open(tg_stream *stream, const char *path, tg_error *error) {
    bool standard = strcmp(path, "-") == 0;
    stream->name = standard ? "standard input" : path;
    stream->descriptor = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (stream->descriptor < 0)
        return tg_fail_errno(error, "read", stream->name);
    stream->owned = !standard;
    return TG_OK;
}

static bool poll_input(const tg_stream *stream, int milliseconds) {
    struct pollfd request = {.fd = stream->descriptor, .events = POLLIN};
    return poll(&request, 1, milliseconds) > 0;
}

static bool inflater_has_work(const tg_stream *stream) {
    return stream->inflater.avail_in || stream->brimming;
}

bool tg_stream_ready(const tg_stream *stream) {
    return inflater_has_work(stream) || poll_input(stream, 0);
}

static tg_status read_raw(tg_stream *stream, void *chunk, size_t *size, tg_error *error) {
    ssize_t got;
    while ((got = read(stream->descriptor, chunk, TG_CHUNK_BYTES)) < 0) {
        if (errno == EAGAIN) /* a parent process may hand down a non-blocking pipe */
            poll_input(stream, -1);
        else if (errno != EINTR)
            return tg_fail_errno(error, "read", stream->name);
    }
    *size = (size_t)got;
    stream->ended = got == 0;
    return TG_OK;
}

static tg_status start_gzip(tg_stream *stream, const char *chunk, size_t size, tg_error *error) {
    TG_CHECK(TG_NEW(stream->packed, TG_CHUNK_BYTES, error));
    if (inflateInit2(&stream->inflater, GZIP_WINDOW_BITS) != Z_OK)
        return tg_out_of_memory(error);
    stream->inflater.next_in = memcpy(stream->packed, chunk, size);
    stream->inflater.avail_in = (uInt)size;
    return TG_OK;
}

static tg_status read_gzip(tg_stream *stream, char *chunk, size_t *size, tg_error *error) {
    z_stream *inflater = &stream->inflater;
    if (!inflater_has_work(stream)) {
        TG_CHECK(read_raw(stream, stream->packed, size, error));
        if (stream->ended && stream->in_member)
            return tg_fail(error, TG_ERROR_FORMAT,
                           "%s: the gzip data is cut short; copy or download the file again",
                           stream->name);
        if (stream->ended)
            return TG_OK;
        inflater->next_in = stream->packed;
        inflater->avail_in = (uInt)*size;
    }
    inflater->next_out = (Bytef *)chunk;
    inflater->avail_out = TG_CHUNK_BYTES;
    int result = inflate(inflater, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR)
        return tg_out_of_memory(error);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s: the gzip data is damaged (%s); copy or download the file again",
                       stream->name, inflater->msg ? inflater->msg : "unreadable");
    *size = TG_CHUNK_BYTES - inflater->avail_out;
    stream->in_member = result != Z_STREAM_END;
    stream->brimming = stream->in_member && !inflater->avail_out;
    if (!stream->in_member)
        inflateReset(inflater);
    return TG_OK;
}

tg_status tg_stream_read(tg_stream *stream, char chunk[TG_CHUNK_BYTES], size_t *size,
                         tg_error *error) {
    if (!stream->packed) {
        TG_CHECK(read_raw(stream, chunk, size, error));
        bool gzip = !stream->started && *size && chunk[0] == GZIP_FIRST_BYTE &&
                    (*size == 1 || chunk[1] == '\x8b');
        stream->started = true;
        if (!gzip)
            return TG_OK;
        TG_CHECK(start_gzip(stream, chunk, *size, error));
    }
    return read_gzip(stream, chunk, size, error);
}

void tg_stream_close(tg_stream *stream) {
    if (stream->packed)
        inflateEnd(&stream->inflater);
    free(stream->packed);
    if (stream->owned)
        close(stream->descriptor);
}
