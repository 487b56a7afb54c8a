#include "text/subword/spec.h"

#include "base/memory.h"

enum { MAX_ID = (1 << 24) - 1 };

tg_status tg_spec_unpack(tg_spec *spec, json_t *json, const char *part, const char *format, ...) {
    json_error_t fault;
    va_list arguments;
    va_start(arguments, format);
    int failed = json_vunpack_ex(json ? json : json_null(), &fault, 0, format, arguments);
    va_end(arguments);
    return failed ? tg_spec_malformed(spec, "%s is malformed (%s)", part, fault.text) : TG_OK;
}

tg_status tg_spec_id(tg_spec *spec, const json_t *json, int32_t *id) {
    json_int_t value = json_integer_value(json);
    if (!json_is_integer(json) || value < 0 || value > MAX_ID)
        return tg_spec_malformed(spec, "a token id is not a whole number from 0 to %d", MAX_ID);
    *id = (int32_t)value;
    spec->id_count = TG_MAX(spec->id_count, (size_t)value + 1);
    return TG_OK;
}

/* Jansson's limit on nesting bounds the recursion. */
tg_status tg_spec_read_steps(tg_spec *spec, json_t *stage, const char *list_key,
                             tg_spec_step_reader *read, void *target) {
    if (tg_spec_is_absent(stage))
        return TG_OK;
    const char *type = json_string_value(json_object_get(stage, "type"));
    if (!type)
        return tg_spec_malformed(spec, "one of the %s has no type", list_key);
    if (!tg_is(type, "Sequence"))
        return read(spec, stage, type, target);

    json_t *steps = json_object_get(stage, list_key);
    if (!json_is_array(steps))
        return tg_spec_malformed(spec, "a Sequence has no list of %s", list_key);
    for (size_t i = 0; i < json_array_size(steps); i++)
        TG_CHECK(tg_spec_read_steps(spec, json_array_get(steps, i), list_key, read, target));
    return TG_OK;
}
