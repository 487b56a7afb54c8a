/* When two spellings are one label. */
#pragma once

#include "base/error.h"

enum { TG_LABEL_BYTES = 1024 };

/* A label as it is shown: composed (NFC), with single spaces inside and none around. Free it. */
TG_MUST_USE tg_status tg_label_name(tg_text label, char **name, tg_error *error);
/* What spellings of one label share. Beyond the name's rules it drops invisible characters, folds
 * compatibility forms (NFKC) and letter case, and writes 3.0 as 3. Free it. */
TG_MUST_USE tg_status tg_label_key(tg_text label, bool keep_case, char **key, tg_error *error);
