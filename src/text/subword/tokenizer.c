#include "text/subword/stages.h"

#include "base/json.h"

enum { MAX_FILE_MIB = 64 };

/* Old files do not name the model, so its members tell. */
static const char *model_type(const json_t *model) {
    const char *type = json_string_value(json_object_get(model, "type"));
    if (type)
        return type;
    if (json_object_get(model, "merges"))
        return "BPE";
    return json_is_array(json_object_get(model, "vocab")) ? "Unigram" : "WordPiece";
}

static tg_status read_model(tg_spec *spec, json_t *json, tg_tokenizer *tokenizer) {
    if (!json_is_object(json))
        return tg_spec_malformed(spec, "it has no \"%s\", so it is not a tokenizer.json", "model");
    const char *type = model_type(json);
    bool is_byte_level = tokenizer->pre_tokenizer.is_byte_level;
    if (is_byte_level != tg_is(type, "BPE"))
        return tg_spec_unsupported(spec, "the model \"%.60s\" %s the ByteLevel pre-tokenizer", type,
                                   is_byte_level ? "with" : "without");
    if (tg_spec_flag(json, "byte_fallback", false))
        return tg_spec_unsupported(spec, "the model \"%.60s\" with byte_fallback", type);
    if (is_byte_level)
        return tg_bpe_read(spec, json, &tokenizer->model);
    if (tg_is(type, "WordPiece"))
        return tg_wordpiece_read(spec, json, &tokenizer->model);
    if (tg_is(type, "Unigram"))
        return tg_unigram_read(spec, json, &tokenizer->model);
    return tg_spec_unsupported(spec, "the model \"%.60s\"", type);
}

static tg_status read_stages(tg_spec *spec, const json_t *root, tg_tokenizer *tokenizer) {
    TG_CHECK(tg_normalizer_read(spec, json_object_get(root, "normalizer"), &tokenizer->normalizer));
    TG_CHECK(tg_pre_tokenizer_read(spec, json_object_get(root, "pre_tokenizer"),
                                   &tokenizer->pre_tokenizer));
    /* Whether normalized text starts where the original did would take a map of offsets. */
    if (tokenizer->pre_tokenizer.needs_text_start && tokenizer->normalizer.count)
        return tg_spec_unsupported(spec, "the prepend_scheme \"%s\" after a normalizer", "first");
    TG_CHECK(read_model(spec, json_object_get(root, "model"), tokenizer));
    TG_CHECK(tg_added_tokens_read(spec, json_object_get(root, "added_tokens"),
                                  &tokenizer->normalizer, &tokenizer->raw_tokens,
                                  &tokenizer->normalized_tokens));
    TG_CHECK(tg_post_processor_read(spec, json_object_get(root, "post_processor"),
                                    &tokenizer->post_processor));
    tokenizer->id_count = spec->id_count;
    return TG_OK;
}

tg_status tg_tokenizer_open(tg_text json, const char *source, tg_tokenizer **out, tg_error *error) {
    tg_spec spec = {.source = source, .error = error};
    if (json.size > (size_t)MAX_FILE_MIB << 20)
        return tg_spec_unsupported(&spec, "a tokenizer of more than %d MiB", MAX_FILE_MIB);
    json_error_t fault;
    json_t *root;
    TG_CHECK(tg_json_parse(json, JSON_ALLOW_NUL, &root, &fault, error));
    if (!root && json_error_code(&fault) == json_error_null_byte_in_key)
        return tg_spec_unsupported(&spec, "the NUL in a token on line %d", fault.line);
    if (!root)
        return tg_spec_malformed(&spec, "line %d is not JSON (%s)", fault.line, fault.text);

    tg_status status;
    tg_tokenizer *tokenizer;
    TG_TRY(TG_NEW(tokenizer, 1, error));
    TG_TRY(read_stages(&spec, root, tokenizer));
    *out = tokenizer;
    tokenizer = NULL;
done:
    tg_tokenizer_free(tokenizer);
    json_decref(root);
    return status;
}

size_t tg_tokenizer_size(const tg_tokenizer *tokenizer) {
    return tokenizer->id_count;
}

void tg_tokenizer_specials(const tg_tokenizer *tokenizer, size_t *before, size_t *after) {
    *before = tokenizer->post_processor.before.count;
    *after = tokenizer->post_processor.after.count;
}

void tg_tokenizer_free(tg_tokenizer *tokenizer) {
    if (!tokenizer)
        return;
    tg_added_tokens_free(&tokenizer->raw_tokens);
    tg_normalizer_free(&tokenizer->normalizer);
    tg_added_tokens_free(&tokenizer->normalized_tokens);
    tg_pre_tokenizer_free(&tokenizer->pre_tokenizer);
    tg_piece_model_free(&tokenizer->model);
    free(tokenizer);
}
