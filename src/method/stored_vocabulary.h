/* A vocabulary inside a model: the arrays NAME.bytes, NAME.start and NAME.slots. */
#pragma once

#include "store/archive.h"
#include "text/vocabulary.h"

TG_MUST_USE tg_status tg_vocabulary_store(const tg_vocabulary *vocabulary, tg_archive *archive,
                                          const char *name, tg_error *error);

/* Checks the arrays and borrows them: the result is neither added to nor freed. */
TG_MUST_USE tg_status tg_vocabulary_open(const tg_archive *archive, const char *name,
                                         tg_vocabulary *out, tg_error *error);
