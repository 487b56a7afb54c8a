#include "method/best/choice.h"

#include "base/memory.h"
#include "text/stop_words.h"
#include "text/words.h"

static const char *const multilingual[TG_MOST_PARTS] = {
    NULL, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "FacebookAI/xlm-roberta-base"};

/* A sentence encoder starts with like texts close together, which counts most where each class has
 * few texts. A language model has more to give where there are many. */
#define SMALL "sentence-transformers/all-MiniLM-L6-v2"
#define SENTENCE_ENCODER "sentence-transformers/all-mpnet-base-v2"
#define LANGUAGE_MODEL "FacebookAI/roberta-base"
static const char *const for_small_classes[TG_MOST_PARTS] = {NULL, SMALL, SENTENCE_ENCODER,
                                                             LANGUAGE_MODEL};
static const char *const for_large_classes[TG_MOST_PARTS] = {NULL, SMALL, LANGUAGE_MODEL,
                                                             SENTENCE_ENCODER};

enum { LARGE_CLASS = 1000 };
enum { SAMPLED_TEXTS = 2000, WORDS_OF_EACH = 200 };

/* English stop words are a quarter to a half of English prose, and under a tenth of other
 * languages. Words in other scripts show a mixture. */
static const double least_stop_share = 0.18, most_foreign_share = 0.05;

static tg_status reads_as_english(const tg_text *texts, size_t count, bool *english,
                                  tg_error *error) {
    tg_vocabulary stop_words = {0};
    tg_status status = tg_stop_words("english", NULL, &stop_words, error);
    double words = 0, stops = 0, foreign = 0;
    for (size_t i = 0; status == TG_OK && i < count; i += TG_CEIL_DIV(count, SAMPLED_TEXTS)) {
        tg_word_reader reader;
        tg_words_begin(&reader, texts[i]);
        tg_text word;
        for (size_t n = 0; n < WORDS_OF_EACH && (word = tg_words_next(&reader)).size; n++) {
            uint8_t first = (uint8_t)*word.data;
            bool symbol = first == 0xE2 || first >= 0xF0; /* the blocks of signs and emoji */
            if (symbol || tg_is_punctuation(word) || (first >= '0' && first <= '9'))
                continue;
            words++;
            stops += tg_vocabulary_find(&stop_words, word) != TG_UNKNOWN;
            foreign += first >= 0x80;
        }
    }
    tg_vocabulary_free(&stop_words);
    *english = stops >= least_stop_share * words && foreign <= most_foreign_share * words;
    return status;
}

tg_status tg_choose_encoders(const tg_task *task, tg_part parts[TG_MOST_PARTS], tg_error *error) {
    const tg_options *options = task->options;
    bool english, large_classes = task->train_count / task->classes >= LARGE_CLASS;
    TG_CHECK(reads_as_english(task->texts, task->train_count, &english, error));
    const char *const *ours = !english        ? multilingual
                              : large_classes ? for_large_classes
                                              : for_small_classes;
    const char *wishes[TG_MOST_PARTS] = {"none", options->small_encoder, options->encoder,
                                         options->second_encoder};
    for (size_t slot = 0; slot < TG_MOST_PARTS; slot++) {
        tg_part *part = &parts[slot];
        part->named = !tg_is(wishes[slot], "auto");
        if (part->named)
            part->encoder = tg_is(wishes[slot], "none") ? NULL : wishes[slot];
        else
            part->encoder = tg_is(options->encoder, "auto") ? ours[slot] : NULL;
    }
    /* A second large encoder doubles the model's size and time, so it has to show that it helps. */
    if (!parts[TG_SECOND_LARGE_ENCODER].named && task->valid_count < TG_FEWEST_TO_CHOOSE)
        parts[TG_SECOND_LARGE_ENCODER].encoder = NULL;
    return TG_OK;
}
