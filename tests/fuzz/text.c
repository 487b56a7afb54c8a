/* A text of any bytes, through everything that splits one: words, stems, subwords, sentences. */
#include "base/file.h"
#include "base/span.h"
#include "support/fuzz.h"
#include "text/subword/tokenizer.h"
#include "translate/sentences.h"

mutator *const mutate = LLVMFuzzerMutate;

static void classify(tg_text text) {
    static const char *const paths[] = {SAVED_MODELS "fast.tg", SAVED_MODELS "gtpm_class.tg"};
    static tg_model *models[TG_COUNT(paths)];
    for (size_t i = 0; i < TG_COUNT(paths); i++)
        use_model(saved_model(paths[i], &models[i]), &text, 1);
    char *report = NULL;
    tg_explain(models[0], text, NULL, 8, 1, &report, NULL);
    tg_string_free(report);
}

static void tokenize(tg_text text) {
    static const char *const paths[] = {
        FIXTURES "/tokenizers/bert_uncased.json", FIXTURES "/tokenizers/roberta.json",
        FIXTURES "/tokenizers/xlnet.json", FIXTURES "/tokenizers/xlm_roberta.json"};
    static tg_tokenizer *tokenizers[TG_COUNT(paths)];
    for (size_t i = 0; i < TG_COUNT(paths); i++) {
        tg_text json = {0};
        require(tokenizers[i] ||
                (tg_file_map(paths[i], &json, NULL) == TG_OK &&
                 tg_tokenizer_open(json, paths[i], &tokenizers[i], NULL) == TG_OK));
        tg_file_unmap(&json);
        tg_lists ids;
        require(tg_tokenizer_encode(tokenizers[i], &text, 1, 64, 1, &ids, NULL, NULL) == TG_OK);
        tg_lists_free(&ids);
    }
}

static void split_sentences(tg_text rest) {
    while (rest.size) {
        size_t before = rest.size;
        tg_sentence sentence = tg_take_sentence(&rest);
        require(rest.size < before && sentence.words.size <= TG_SENTENCE_BYTES &&
                sentence.words.size + sentence.gap.size + rest.size == before);
    }
}

void fuzz(tg_text input) {
    classify(input);
    tokenize(input);
    if (tg_is_utf8(input))
        split_sentences(input);
}
