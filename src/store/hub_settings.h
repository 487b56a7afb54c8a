/* The environment variables of the huggingface_hub library, read as it reads them. */
#pragma once

#include "base/file.h"
#include "store/http.h"

typedef struct {
    tg_path endpoint; /* a URL with no final slash */
    tg_path cache;
    bool offline;
    tg_http_settings http;
} tg_hub_settings;

TG_MUST_USE tg_status tg_hub_settings_read(tg_hub_settings *settings, tg_error *error);
