#include "method/best/language.h"

#include "base/memory.h"
#include "text/stop_words.h"
#include "text/words.h"

enum { SAMPLED_TEXTS = 2000, WORDS_OF_EACH = 200 };

/* English stop words are a quarter to a half of English prose, and under a tenth of other
 * languages. Words in other scripts show a mixture. */
static const double least_stop_share = 0.18, most_foreign_share = 0.05;

tg_status tg_reads_as_english(const tg_text *texts, size_t count, bool *english, tg_error *error) {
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
