#include "text/subword/detokenizer.h"

#include "base/json.h"
#include "text/subword/characters.h"
#include "text/subword/spec.h"

static void silence_special_tokens(tg_detokenizer *out) {
    const json_t *added = json_object_get(out->root, "added_tokens");
    for (size_t i = 0; i < json_array_size(added); i++) {
        const json_t *token = json_array_get(added, i);
        size_t id = (size_t)json_integer_value(json_object_get(token, "id"));
        if (id < out->count && tg_spec_flag(token, "special", false))
            out->pieces[id].size = 0;
    }
}

tg_status tg_detokenizer_open(tg_text json, const char *source, tg_detokenizer *out,
                              tg_error *error) {
    TG_CHECK(tg_json_parse(json, JSON_ALLOW_NUL, &out->root, NULL, error));
    const char *type;
    json_t *vocabulary;
    if (json_unpack(out->root, "{s{ss ss%} s{so si}}", "decoder", "type", &type, "replacement",
                    &out->space.data, &out->space.size, "model", "vocab", &vocabulary, "unk_id",
                    &out->unknown_id) != 0 ||
        !tg_is(type, "Metaspace") || !out->space.size)
        return tg_fail(error, TG_ERROR_UNSUPPORTED,
                       "%s: only a Unigram tokenizer with the Metaspace decoder can turn ids into "
                       "text; choose another translator",
                       source);
    out->count = json_array_size(vocabulary);
    TG_CHECK(TG_NEW(out->pieces, out->count, error));
    for (size_t id = 0; id < out->count; id++)
        out->pieces[id] = tg_spec_text(json_array_get(json_array_get(vocabulary, id), 0));
    silence_special_tokens(out);
    return TG_OK;
}

tg_status tg_detokenize(const tg_detokenizer *detokenizer, const int32_t *ids, size_t count,
                        tg_buffer *out, tg_error *error) {
    tg_text space = detokenizer->space;
    size_t start = out->size;
    for (size_t i = 0; i < count; i++) {
        bool known = (size_t)ids[i] < detokenizer->count;
        for (tg_text rest = known ? detokenizer->pieces[ids[i]] : (tg_text){0}; rest.size;) {
            bool spaced = rest.size >= space.size && !memcmp(rest.data, space.data, space.size);
            if (!spaced || out->size > start)
                TG_CHECK(tg_buffer_append(out, spaced ? " " : rest.data, 1, error));
            rest = tg_text_between(rest, spaced ? space.size : 1, rest.size);
        }
    }
    while (out->size > start && out->data[out->size - 1] == ' ')
        out->size--;
    return TG_OK;
}

void tg_detokenizer_free(tg_detokenizer *detokenizer) {
    json_decref(detokenizer->root);
    free(detokenizer->pieces);
}
