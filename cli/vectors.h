/* Rows of numbers as NumPy's .npy, TSV or word2vec's text format. */
#pragma once

#include "buffer.h"
#include "output.h"

typedef enum { VECTORS_TSV, VECTORS_NPY, VECTORS_WORD2VEC } vector_format;

/* The format that --format, or else the output's extension, asks for. */
tg_status choose_vector_format(const invocation *call, vector_format *format, tg_error *error);

typedef struct {
    vector_format format;
    size_t width;
    output *out;
    output *rows; /* where the rows go: `out`, or the spool */
    output spool;
    bool counted; /* the header has been written with the right count */
} vector_file;

#define UNKNOWN_COUNT SIZE_MAX

/* Two of the formats begin with the row count. If that is not known yet, a file's header is
 * corrected at the end, and a pipe's rows wait in a temporary file. */
tg_status vector_file_begin(vector_file *file, vector_format format, size_t count, size_t width,
                            output *out, tg_error *error);
/* Follows every vector_file_begin. Returns the final status. */
tg_status vector_file_end(vector_file *file, size_t count, tg_status status, tg_error *error);

/* Rows from number `first`. `names` may be NULL; word2vec then numbers the rows from 1. */
void put_vectors(buffer *out, const vector_file *file, const float *vectors, const tg_text *names,
                 size_t first, size_t count);
