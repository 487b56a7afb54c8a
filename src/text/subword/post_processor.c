#include "text/subword/post_processor.h"

#include "base/memory.h"

static tg_status add(tg_spec *spec, const json_t *id, tg_special_ids *side) {
    if (side->count == TG_COUNT(side->ids))
        return tg_spec_unsupported(spec, "a run of more than %zu special tokens", side->count);
    return tg_spec_id(spec, id, &side->ids[side->count++]);
}

/* "cls" and "sep" are each [spelling, id]. */
static tg_status read_cls_and_sep(tg_spec *spec, const json_t *json, tg_post_processor *out) {
    TG_CHECK(add(spec, json_array_get(json_object_get(json, "cls"), 1), &out->before));
    return add(spec, json_array_get(json_object_get(json, "sep"), 1), &out->after);
}

static tg_status read_special_token(tg_spec *spec, json_t *template, json_t *item,
                                    tg_special_ids *side) {
    const char *name;
    json_t *ids;
    TG_CHECK(tg_spec_unpack(spec, item, "the template", "{s:{s:s}}", "SpecialToken", "id", &name));
    TG_CHECK(tg_spec_unpack(spec, template, "the template", "{s:{s:{s:o}}}", "special_tokens", name,
                            "ids", &ids));
    if (!json_is_array(ids))
        return tg_spec_malformed(spec, "the template's \"%.60s\" has no list of ids", name);
    for (size_t i = 0; i < json_array_size(ids); i++)
        TG_CHECK(add(spec, json_array_get(ids, i), side));
    return TG_OK;
}

static tg_status read_template(tg_spec *spec, json_t *json, tg_post_processor *out) {
    const json_t *items = json_object_get(json, "single");
    size_t text_count = 0;
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        if (json_object_get(item, "Sequence"))
            text_count++;
        else
            TG_CHECK(read_special_token(spec, json, item, text_count ? &out->after : &out->before));
    }
    if (text_count != 1)
        return tg_spec_unsupported(spec, "a template that holds the text %zu times", text_count);
    return TG_OK;
}

static tg_status read_step(tg_spec *spec, json_t *json, const char *type, void *target) {
    tg_post_processor *out = target;
    if (tg_is(type, "ByteLevel")) /* it only trims offsets */
        return TG_OK;
    if (out->before.count || out->after.count)
        return tg_spec_unsupported(spec, "the post-processor \"%.60s\" after another", type);
    if (tg_is(type, "TemplateProcessing"))
        return read_template(spec, json, out);
    if (tg_is(type, "BertProcessing") || tg_is(type, "RobertaProcessing"))
        return read_cls_and_sep(spec, json, out);
    return tg_spec_unsupported(spec, "the post-processor \"%.60s\"", type);
}

tg_status tg_post_processor_read(tg_spec *spec, json_t *json, tg_post_processor *out) {
    return tg_spec_read_steps(spec, json, "processors", read_step, out);
}
