/* The settings that prediction needs, inside a model: the texts PREFIX.NAME. */
#pragma once

#include "base/options.h"
#include "store/archive.h"

typedef struct {
    const char *prefix;
    const char *const *names;
    size_t count;
} tg_setting_list;

TG_MUST_USE tg_status tg_settings_store(const tg_setting_list *list, const tg_options *options,
                                        tg_archive *archive, tg_error *error);

/* The stored settings, with the others at their defaults. */
TG_MUST_USE tg_status tg_settings_open(const tg_setting_list *list, const tg_archive *archive,
                                       tg_options *out, tg_error *error);
