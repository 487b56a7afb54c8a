#include "vectors.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "escape.h"

/* A header that may be corrected has one size for any count. NumPy's is a multiple of 64. */
enum { NPY_HEADER_BYTES = 128, NPY_PREFIX_BYTES = 10, WORD2VEC_HEADER_BYTES = 32 };

tg_status choose_vector_format(const invocation *call, vector_format *format, tg_error *error) {
    static const named_format formats[] = {{"tsv", VECTORS_TSV},
                                           {"npy", VECTORS_NPY},
                                           {"word2vec", VECTORS_WORD2VEC},
                                           {"vec", VECTORS_WORD2VEC},
                                           {"w2v", VECTORS_WORD2VEC},
                                           {"txt", VECTORS_WORD2VEC},
                                           {NULL}};
    int chosen;
    CHECK(choose_format(call, formats, "npy, tsv or word2vec", &chosen, error));
    *format = (vector_format)chosen;
    return TG_OK;
}

/* `padded` makes word2vec's header as long as any count could need. */
static tg_status write_header(const vector_file *file, size_t count, bool padded, tg_error *error) {
    buffer header = {0};
    size_t size = padded ? WORD2VEC_HEADER_BYTES : 0;
    if (file->format == VECTORS_NPY) {
        size = NPY_HEADER_BYTES;
        put_format(&header, "\x93NUMPY%c%c%c%c", 1, 0, NPY_HEADER_BYTES - NPY_PREFIX_BYTES, 0);
        put_format(&header, "{'descr': '%cf4', 'fortran_order': False, 'shape': (%zu, %zu), }",
                   __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<', count, file->width);
    } else {
        put_format(&header, "%zu %zu", count, file->width);
    }
    while (header.size + 1 < size)
        put_char(&header, ' ');
    put_char(&header, '\n');
    tg_status status = output_write(file->out, header.data, header.size, error);
    free(header.data);
    return status;
}

static tg_status open_spool(output *spool, tg_error *error) {
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/textgraft.XXXXXX", folder && *folder ? folder : "/tmp");
    spool->name = "a temporary file (set TMPDIR, or use -o)";
    int descriptor = mkstemp(path);
    if (descriptor < 0)
        return fail_to_write(spool->name, error);
    unlink(path);
    spool->stream = allocated(fdopen(descriptor, "w+"));
    return TG_OK;
}

tg_status vector_file_begin(vector_file *file, vector_format format, size_t count, size_t width,
                            output *out, tg_error *error) {
    *file = (vector_file){format, width, out, out};
    file->counted = format == VECTORS_TSV || count != UNKNOWN_COUNT;
    if (format == VECTORS_TSV)
        return TG_OK;
    if (file->counted || out->partial)
        return write_header(file, file->counted ? count : 0, !file->counted, error);
    file->rows = &file->spool;
    return open_spool(&file->spool, error);
}

static tg_status finish(vector_file *file, size_t count, tg_error *error) {
    FILE *spool = file->spool.stream;
    rewind(file->rows->stream);
    CHECK(write_header(file, count, !spool, error));
    if (!spool)
        return TG_OK;
    char bytes[1 << 16];
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, spool));)
        CHECK(output_write(file->out, bytes, size, error));
    return ferror(spool) ? fail(error, TG_ERROR_IO, "cannot read %s", file->spool.name) : TG_OK;
}

tg_status vector_file_end(vector_file *file, size_t count, tg_status status, tg_error *error) {
    if (status == TG_OK && !file->counted)
        status = finish(file, count, error);
    return output_close(&file->spool, status, error);
}

/* Nine digits give back the same float. */
static void put_numbers(buffer *out, const float *numbers, size_t count, char separator) {
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] == 0)
            put_char(out, '0');
        else
            put_format(out, "%.9g", numbers[i]);
        put_char(out, i + 1 < count ? separator : '\n');
    }
}

void put_vectors(buffer *out, const vector_file *file, const float *vectors, const tg_text *names,
                 size_t first, size_t count) {
    if (file->format == VECTORS_NPY) {
        put_bytes(out, (const char *)vectors, count * file->width * sizeof *vectors);
        return;
    }
    bool tsv = file->format == VECTORS_TSV;
    char separator = tsv ? '\t' : ' ';
    for (size_t i = 0; i < count; i++) {
        if (names && tsv)
            put_cell(out, names[i], separator);
        else if (names)
            put_token(out, names[i]);
        else if (!tsv)
            put_format(out, "%zu", first + i + 1);
        put_bytes(out, &separator, names || !tsv);
        put_numbers(out, vectors + i * file->width, file->width, separator);
    }
}
