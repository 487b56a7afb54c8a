/* A model on disk: a safetensors file whose metadata also holds "format" ("textgraft"),
 * "format_version" and "checksum". The checksum is the 64-bit XXH3, in 16 hexadecimal digits, of
 * every byte of the file but those digits. */
#pragma once

#include "store/archive.h"

enum { TG_MODEL_FORMAT_VERSION = 2 };

/* The same content gives the same bytes. A failure leaves an existing file untouched. */
TG_MUST_USE tg_status tg_model_file_save(const tg_archive *archive, const char *path,
                                         tg_error *error);
/* Maps the file, and refuses one that is foreign, newer, truncated or altered. */
TG_MUST_USE tg_status tg_model_file_open(const char *path, tg_archive **out, tg_error *error);
