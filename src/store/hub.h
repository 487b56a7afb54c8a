/* One model on the Hugging Face hub, seen through the cache that huggingface_hub keeps:
 *
 *   models--OWNER--NAME/refs/main                 the newest commit seen
 *                       blobs/HASH                a file's bytes
 *                       snapshots/COMMIT/FILE     a link to its blob
 *                       .no_exist/COMMIT/FILE     the commit is known to lack this file
 *   .locks/models--OWNER--NAME/HASH.lock          held while a blob is downloaded */
#pragma once

#include "base/file.h"

typedef struct tg_hub tg_hub;

/* Whether this has the form OWNER/NAME or NAME. */
bool tg_is_hub_id(const char *text);

/* Reads the environment; sends nothing. */
TG_MUST_USE tg_status tg_hub_new(const char *id, tg_hub **out, tg_error *error);
void tg_hub_free(tg_hub *hub);

/* Gives the file's path in the cache, downloading it if need be. The first call fixes the commit
 * for all later ones. The path is empty if the model lacks the file, or if the cache does and the
 * hub cannot be asked. */
TG_MUST_USE tg_status tg_hub_fetch(tg_hub *hub, const char *file, const tg_monitor *monitor,
                                   tg_path *path, tg_error *error);

/* Why the last fetch could not ask the hub, or NULL if its answer was certain. */
const char *tg_hub_doubt(const tg_hub *hub);
