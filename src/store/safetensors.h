/* The safetensors format: a little-endian 64-bit header size, a JSON header that gives each array's
 * type, shape and byte range, then the arrays with no gaps between them. */
#pragma once

#include <jansson.h>

#include "store/archive.h"

/* Maps the file. Arrays point into the mapping. */
TG_MUST_USE tg_status tg_safetensors_open(const char *path, tg_archive **out, tg_error *error);

/* The two steps of opening, for formats built on this one. */
bool tg_looks_like_safetensors(tg_text file);
TG_MUST_USE tg_status tg_safetensors_parse(tg_archive *archive, tg_error *error);

/* A file's bytes, ready for tg_file_write. The same content gives the same bytes, in whatever order
 * it was added. An array whose size in bytes is a multiple of 64 starts at a multiple of 64. */
typedef struct {
    char *header;    /* the bytes of pieces[0], size field included */
    tg_text *pieces; /* the header, then each array, borrowed from the archive */
    size_t count;
} tg_safetensors_image;

/* `extra_texts`, a JSON object of strings or NULL, joins the archive's own metadata. */
TG_MUST_USE tg_status tg_safetensors_lay_out(const tg_archive *archive, json_t *extra_texts,
                                             tg_safetensors_image *image, tg_error *error);
void tg_safetensors_image_free(tg_safetensors_image *image);
