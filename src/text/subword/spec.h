/* Reading the parts of a tokenizer.json, and saying what is wrong with them. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/span.h"

typedef struct {
    const char *source; /* the file's name, for messages */
    size_t id_count;    /* the largest id read so far, plus one */
    tg_error *error;
} tg_spec;

#define tg_spec_malformed(spec, format, ...) \
    tg_fail((spec)->error, TG_ERROR_FORMAT, "%s: " format "; fetch or export the file again", \
            (spec)->source, __VA_ARGS__)

#define tg_spec_unsupported(spec, format, ...) \
    tg_fail((spec)->error, TG_ERROR_UNSUPPORTED, \
            "%s: " format " is not supported; choose another encoder", (spec)->source, \
            __VA_ARGS__)

/* json_unpack, with a message that names `part`. */
TG_MUST_USE tg_status tg_spec_unpack(tg_spec *spec, json_t *json, const char *part,
                                     const char *format, ...);

/* Checks a token id and counts it in `id_count`. */
TG_MUST_USE tg_status tg_spec_id(tg_spec *spec, const json_t *json, int32_t *id);

typedef tg_status tg_spec_step_reader(tg_spec *spec, json_t *step, const char *type, void *target);

/* Calls `read` for each step of a stage: null has none, and a Sequence lists its own, which may be
 * sequences too, under `list_key`. */
TG_MUST_USE tg_status tg_spec_read_steps(tg_spec *spec, json_t *stage, const char *list_key,
                                         tg_spec_step_reader *read, void *target);

static inline bool tg_spec_is_absent(const json_t *json) {
    return !json || json_is_null(json);
}

static inline bool tg_spec_flag(const json_t *object, const char *key, bool when_absent) {
    const json_t *value = json_object_get(object, key);
    return json_is_boolean(value) ? json_is_true(value) : when_absent;
}

/* `data` is NULL unless `json` is a string. */
static inline tg_text tg_spec_text(const json_t *json) {
    return (tg_text){json_string_value(json), json_string_length(json)};
}
