/* SentencePiece's precompiled character map: the Precompiled normalizer. */
#pragma once

#include "base/memory.h"
#include "text/subword/spec.h"

/* Starts zeroed; free `bytes`, which the other members point into. */
typedef struct {
    uint8_t *bytes;
    const uint8_t *units; /* a darts-clone double array of little-endian uint32 */
    size_t unit_count;
    tg_text replacements; /* each ends with a NUL */
    bool keeps[256];      /* the ASCII characters that the map leaves alone */
} tg_charsmap;

TG_MUST_USE tg_status tg_charsmap_read(tg_spec *spec, tg_text base64, tg_charsmap *map);

/* Appends the mapped text to `out`, and gives up once that has more than `limit` bytes. */
TG_MUST_USE tg_status tg_charsmap_apply(const tg_charsmap *map, tg_text text, size_t limit,
                                        tg_buffer *out, tg_error *error);
