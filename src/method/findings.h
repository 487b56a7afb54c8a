/* What a method learned about its own training, such as its curve. It waits in the archive as one
 * JSON object, whose keys then join the model's description. */
#pragma once

#include <jansson.h>

#include "store/archive.h"

TG_MUST_USE tg_status tg_record_finding(tg_archive *archive, const char *key, json_t *value,
                                        tg_error *error);
TG_MUST_USE tg_status tg_inherit_findings(tg_archive *archive, const tg_archive *from,
                                          tg_error *error);
/* A new object; NULL if memory ran out. */
json_t *tg_findings(const tg_archive *archive);

/* A model holds no path: this gives "(local)" for a name that is one. */
const char *tg_without_path(const char *name);
