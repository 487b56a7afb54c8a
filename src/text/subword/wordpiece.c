/* WordPiece: take the longest piece that fits, again and again. A word that cannot be finished
 * that way, or is too long, is one unknown token. */
#include "text/subword/characters.h"
#include "text/subword/piece_model.h"

static bool is_too_long(const tg_piece_model *model, tg_text word) {
    if (word.size <= model->max_word_characters)
        return false;
    size_t characters = 0;
    for (size_t at = 0; at < word.size; at++)
        characters += !tg_is_continuation(word.data[at]);
    return characters > model->max_word_characters;
}

static tg_status encode(const tg_piece_model *model, tg_text word, tg_subword_work *work) {
    if (is_too_long(model, word))
        return tg_work_emit(work, model->unknown_id);
    size_t first = work->id_count;
    for (size_t at = 0; at < word.size;) {
        int32_t id;
        size_t size = tg_trie_longest(&model->pieces, at ? model->continuation : TG_TRIE_ROOT,
                                      tg_text_between(word, at, word.size), &id);
        if (!size) {
            work->id_count = first;
            return tg_work_emit(work, model->unknown_id);
        }
        TG_CHECK(tg_work_emit(work, id));
        at += size;
    }
    return TG_OK;
}

tg_status tg_wordpiece_read(tg_spec *spec, json_t *json, tg_piece_model *model) {
    json_t *vocabulary;
    const char *unknown;
    tg_text prefix;
    json_int_t max_characters;
    TG_CHECK(tg_spec_unpack(spec, json, "the WordPiece model", "{s:o, s:s, s:s%, s:I}", "vocab",
                            &vocabulary, "unk_token", &unknown, "continuing_subword_prefix",
                            &prefix.data, &prefix.size, "max_input_chars_per_word",
                            &max_characters));
    const json_t *unknown_id = json_object_get(vocabulary, unknown);
    if (!unknown_id)
        return tg_spec_malformed(spec, "the vocabulary lacks its unk_token \"%.60s\"", unknown);
    TG_CHECK(tg_spec_id(spec, unknown_id, &model->unknown_id));
    model->encode = encode;
    model->max_word_characters = (size_t)TG_MAX(max_characters, 0);

    /* Real vocabularies have two to three edges per piece. */
    TG_CHECK(tg_pair_reserve(&model->pieces, 2 * json_object_size(vocabulary), spec->error));
    for (void *at = json_object_iter(vocabulary); at; at = json_object_iter_next(vocabulary, at)) {
        const char *piece = json_object_iter_key(at);
        int32_t id;
        TG_CHECK(tg_spec_id(spec, json_object_iter_value(at), &id));
        TG_CHECK(tg_trie_add(spec, &model->pieces, tg_span(piece), id));
    }
    return tg_trie_node(spec, &model->pieces, prefix, &model->continuation);
}
