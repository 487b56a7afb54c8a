/* tokenizer.json: opened, and then used in both directions. */
#include "text/subword/tokenizer.h"

#include "support/fuzz.h"
#include "text/subword/detokenizer.h"

mutator *const mutate = mutate_json;

static void decode(tg_text json, const tg_lists *ids) {
    tg_detokenizer detokenizer = {0};
    tg_buffer text = {0};
    if (tg_detokenizer_open(json, "input", &detokenizer, NULL) == TG_OK)
        for (size_t i = 0; i < ids->count; i++)
            require(tg_detokenize(&detokenizer, tg_list(ids, i), tg_list_size(ids, i), &text,
                                  NULL) == TG_OK);
    free(text.data);
    tg_detokenizer_free(&detokenizer);
}

static void encode(tg_text json, const tg_tokenizer *tokenizer, size_t most) {
    tg_lists ids;
    if (tg_tokenizer_encode(tokenizer, sample_texts(), SAMPLE_COUNT, most, 1, &ids, NULL, NULL))
        return;
    for (size_t i = 0; i < ids.count; i++) {
        require(tg_list_size(&ids, i) <= most);
        for (size_t at = 0; at < tg_list_size(&ids, i); at++)
            require((size_t)tg_list(&ids, i)[at] < tg_tokenizer_size(tokenizer));
    }
    if (most == SIZE_MAX)
        decode(json, &ids);
    tg_lists_free(&ids);
}

void fuzz(tg_text input) {
    tg_tokenizer *tokenizer;
    if (tg_tokenizer_open(input, "input", &tokenizer, NULL) != TG_OK)
        return;
    encode(input, tokenizer, SIZE_MAX);
    encode(input, tokenizer, 5);
    tg_tokenizer_free(tokenizer);
}
