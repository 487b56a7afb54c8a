#include "base/options.h"

#include <assert.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/memory.h"

typedef enum { AS_INTEGER, AS_NUMBER, AS_DURATION, AS_FLAG, AS_CHOICE, AS_TEXT } value_kind;

typedef struct {
    tg_option_info info;
    value_kind kind;
    size_t offset;
} declaration;

static const declaration declarations[] = {
#define DECLARE(name, kind, type, initial, choices, low, high, help) \
    {{#name, GROUP, type, initial, choices, low, high, help}, kind, offsetof(tg_options, name)},
#define INTEGER(name, initial, ...) \
    DECLARE(name, AS_INTEGER, "integer", #initial, NULL, __VA_ARGS__)
#define NUMBER(name, initial, ...) DECLARE(name, AS_NUMBER, "number", #initial, NULL, __VA_ARGS__)
#define DURATION(name, initial, ...) \
    DECLARE(name, AS_DURATION, "duration", #initial, NULL, __VA_ARGS__)
#define FLAG(name, initial, help) DECLARE(name, AS_FLAG, "flag", #initial, NULL, 0, 0, help)
#define CHOICE(name, initial, choices, help) \
    DECLARE(name, AS_CHOICE, "choice", initial, choices, 0, 0, help)
#define TEXT(name, initial, help) DECLARE(name, AS_TEXT, "text", initial, NULL, 0, 0, help)
#include "base/options/all.def"
};
static_assert(TG_COUNT(declarations) <= TG_OPTION_LIMIT, "raise TG_OPTION_LIMIT");

const tg_option_info *tg_option_at(size_t index) {
    return index < TG_COUNT(declarations) ? &declarations[index].info : NULL;
}

/* Whether `value` is one of "a|b|c", in any letter case; if so its listed spelling is copied. */
static bool match_choice(const char *choices, const char *value, char spelling[TG_CHOICE_BYTES]) {
    for (const char *choice = choices; *choice;) {
        size_t size = strcspn(choice, "|");
        if (size == strlen(value) && strncasecmp(choice, value, size) == 0) {
            snprintf(spelling, TG_CHOICE_BYTES, "%.*s", (int)size, choice);
            return true;
        }
        choice += size + (choice[size] == '|');
    }
    return false;
}

/* strtod and printf would otherwise follow the host program's locale. Naming this one allocates
 * nothing, so it cannot fail and is not freed. */
static locale_t plain_locale(void) {
    return newlocale(LC_ALL_MASK, "C", NULL);
}

static double parse_number(const char *text, size_t size) {
    char *end;
    double number = strtod_l(text, &end, plain_locale());
    bool decimal = size && strspn(text, "0123456789.eE+-") >= size;
    return decimal && end == text + size ? number : NAN;
}

static double parse_duration(const char *text) {
    size_t digits = strcspn(text, "smh");
    const char *unit = text + digits;
    if (unit[0] && unit[1])
        return NAN;
    return parse_number(text, digits) * (*unit == 'h' ? 3600 : *unit == 'm' ? 60 : 1);
}

static tg_status assign_number(const declaration *option, void *field, const char *value,
                               tg_error *error) {
    const tg_option_info *info = &option->info;
    bool whole = option->kind == AS_INTEGER, duration = option->kind == AS_DURATION;
    double number = duration ? parse_duration(value) : parse_number(value, strlen(value));
    if (!(number >= info->low && number <= info->high) || (whole && number != floor(number))) {
        if (duration)
            return tg_fail(error, TG_ERROR_ARGUMENT,
                           "%s must be a duration such as 90s, 10m or 2h, not '%s'", info->name,
                           value);
        return tg_fail(error, TG_ERROR_ARGUMENT, "%s must be %s from %.10g to %.10g, not '%s'",
                       info->name, whole ? "an integer" : "a number", info->low, info->high, value);
    }
    if (whole)
        *(int64_t *)field = (int64_t)number;
    else
        *(double *)field = number;
    return TG_OK;
}

static tg_status assign(tg_options *options, const declaration *option, const char *value,
                        tg_error *error) {
    const tg_option_info *info = &option->info;
    void *field = (char *)options + option->offset;
    char spelling[TG_CHOICE_BYTES];
    switch (option->kind) {
    case AS_FLAG:
        if (!match_choice("true|yes|on|1|false|no|off|0", value, spelling))
            return tg_fail(error, TG_ERROR_ARGUMENT, "%s must be true or false, not '%s'",
                           info->name, value);
        *(bool *)field = match_choice("true|yes|on|1", value, spelling);
        return TG_OK;
    case AS_CHOICE:
        if (!match_choice(info->choices, value, field))
            return tg_fail(error, TG_ERROR_ARGUMENT, "%s must be one of %s, not '%s'", info->name,
                           info->choices, value);
        return TG_OK;
    case AS_TEXT:
        if (strlen(value) >= TG_OPTION_TEXT_BYTES)
            return tg_fail(error, TG_ERROR_ARGUMENT, "%s must be shorter than %d bytes", info->name,
                           TG_OPTION_TEXT_BYTES);
        memcpy(field, value, strlen(value) + 1);
        return TG_OK;
    default:
        return assign_number(option, field, value, error);
    }
}

static const declaration *find(const char *name) {
    for (size_t i = 0; i < TG_COUNT(declarations); i++)
        if (strcmp(declarations[i].info.name, name) == 0)
            return &declarations[i];
    return NULL;
}

void tg_options_init(tg_options *options) {
    memset(options, 0, sizeof *options);
    for (size_t i = 0; i < TG_COUNT(declarations); i++)
        assign(options, &declarations[i], declarations[i].info.initial, NULL);
}

void tg_options_preset(tg_options *options, const char *preset) {
    char name[64], value[128];
    for (int used; sscanf(preset, " %63[^=]=%127s%n", name, value, &used) == 2; preset += used) {
        const declaration *option = find(name);
        assert(option);
        if (!options->given[option - declarations])
            assign(options, option, value, NULL);
    }
}

void tg_options_format(const tg_options *options, size_t index, char text[TG_OPTION_TEXT_BYTES]) {
    const declaration *option = &declarations[index];
    const void *field = (const char *)options + option->offset;
    if (option->kind == AS_INTEGER) {
        snprintf(text, TG_OPTION_TEXT_BYTES, "%lld", (long long)*(const int64_t *)field);
    } else if (option->kind == AS_FLAG) {
        snprintf(text, TG_OPTION_TEXT_BYTES, "%s", *(const bool *)field ? "true" : "false");
    } else if (option->kind == AS_CHOICE || option->kind == AS_TEXT) {
        snprintf(text, TG_OPTION_TEXT_BYTES, "%s", (const char *)field);
    } else {
        double number = *(const double *)field;
        locale_t host = uselocale(plain_locale());
        snprintf(text, TG_OPTION_TEXT_BYTES, number == floor(number) ? "%.1f" : "%.15g", number);
        uselocale(host);
    }
}

tg_status tg_options_new(tg_options **options, tg_error *error) {
    tg_options *created;
    TG_CHECK(TG_NEW(created, 1, error));
    tg_options_init(created);
    *options = created;
    return TG_OK;
}

tg_status tg_options_set(tg_options *options, const char *name, const char *value,
                         tg_error *error) {
    const declaration *option = find(name);
    if (!option)
        return tg_fail(error, TG_ERROR_ARGUMENT,
                       "there is no setting '%s'; 'textgraft train --help' lists them", name);
    TG_CHECK(assign(options, option, value, error));
    options->given[option - declarations] = true;
    return TG_OK;
}

bool tg_options_given(const tg_options *options, const char *name) {
    const declaration *option = find(name);
    return options && option && options->given[option - declarations];
}

void tg_options_free(tg_options *options) {
    free(options);
}
