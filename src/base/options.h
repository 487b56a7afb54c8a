/* Every setting, declared once in the tables under options/ and read here as plain fields.
 *
 *   INTEGER(name, default, low, high, help)    int64_t
 *   NUMBER(name, default, low, high, help)     double
 *   DURATION(name, default, low, high, help)   double, in seconds
 *   FLAG(name, default, help)                  bool
 *   CHOICE(name, "default", "a|b", help)       a string; test it with tg_is
 *   TEXT(name, "default", help)                a string */
#pragma once

#include "base/error.h"
#include "base/span.h"

enum { TG_OPTION_LIMIT = 128, TG_CHOICE_BYTES = 24, TG_OPTION_TEXT_BYTES = 4096 };

/* Holds no pointers, so assignment copies it. */
struct tg_options {
#define INTEGER(name, ...) int64_t name;
#define NUMBER(name, ...) double name;
#define DURATION(name, ...) double name;
#define FLAG(name, ...) bool name;
#define CHOICE(name, ...) char name[TG_CHOICE_BYTES];
#define TEXT(name, ...) char name[TG_OPTION_TEXT_BYTES];
#include "base/options/all.def"
    bool given[TG_OPTION_LIMIT]; /* set by the caller, so presets leave it alone */
};

void tg_options_init(tg_options *options);

/* A copy of `options`, which may be NULL. */
static inline tg_options tg_options_or_defaults(const tg_options *options) {
    if (options)
        return *options;
    tg_options defaults;
    tg_options_init(&defaults);
    return defaults;
}

/* Applies "name=value name=value" to the settings that the caller has not given. */
void tg_options_preset(tg_options *options, const char *preset);

/* Writes the value of setting `index` as tg_options_set reads it; a number to 15 digits. */
void tg_options_format(const tg_options *options, size_t index, char text[TG_OPTION_TEXT_BYTES]);
