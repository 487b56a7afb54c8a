#include "method/stored_settings.h"

#include <stdio.h>

enum { KEY_BYTES = 64 };

tg_status tg_settings_store(const tg_setting_list *list, const tg_options *options,
                            tg_archive *archive, tg_error *error) {
    for (size_t index = 0; tg_option_at(index); index++)
        for (size_t i = 0; i < list->count; i++)
            if (tg_is(tg_option_at(index)->name, list->names[i])) {
                char key[KEY_BYTES], value[TG_OPTION_TEXT_BYTES];
                snprintf(key, sizeof key, "%s.%s", list->prefix, list->names[i]);
                tg_options_format(options, index, value);
                TG_CHECK(tg_archive_set_text(archive, key, value, error));
            }
    return TG_OK;
}

tg_status tg_settings_open(const tg_setting_list *list, const tg_archive *archive, tg_options *out,
                           tg_error *error) {
    tg_options_init(out);
    for (size_t i = 0; i < list->count; i++) {
        char key[KEY_BYTES];
        snprintf(key, sizeof key, "%s.%s", list->prefix, list->names[i]);
        const char *value = tg_archive_text(archive, key);
        if (!value || tg_options_set(out, list->names[i], value, NULL) != TG_OK)
            return tg_fail(error, TG_ERROR_FORMAT,
                           "%s: '%s' is missing or wrong; train the model again",
                           tg_archive_source(archive), key);
    }
    return TG_OK;
}
