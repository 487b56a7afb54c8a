#include "text/stop_words.h"

#include "base/memory.h"
#include "base/span.h"
#include "text/words.h"

enum { WORDS_PER_STOP_WORD = 100, MOST_STOP_WORDS = 100 };

/* Negations are not here, because they change what a text means. */
static const char english[] =
    /* determiners */
    "a an the this that these those each every either any some all both such other another own "
    /* pronouns */
    "i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his "
    "himself she her hers herself it its itself they them their theirs themselves "
    "who whom whose which what when where why how there here "
    /* auxiliaries, and what is left of a contraction after the apostrophe */
    "be am is are was were been being have has had having do does did doing "
    "will would shall should can could may might must s d ll m re ve "
    /* prepositions */
    "of in on at to for from by with about as into onto upon over under above below between among "
    "through during before after since until up down out off within "
    /* conjunctions and adverbs */
    "and or but if because while although though whether than so then also thus just very too";

tg_status tg_stop_words(const char *language, const tg_vocabulary *words, tg_vocabulary *out,
                        tg_error *error) {
    int32_t id;
    if (tg_is(language, "english") || tg_is(language, "en") || tg_is(language, "eng") ||
        tg_is(language, "porter")) {
        tg_word_reader reader;
        tg_words_begin(&reader, tg_span(english));
        for (tg_text word; (word = tg_words_next(&reader)).size;)
            TG_CHECK(tg_vocabulary_add(out, word, &id, error));
        return TG_OK;
    }
    size_t count = TG_MIN(words->count / WORDS_PER_STOP_WORD, (size_t)MOST_STOP_WORDS);
    for (size_t w = 0; w < count; w++)
        TG_CHECK(tg_vocabulary_add(out, tg_vocabulary_string(words, w), &id, error));
    return TG_OK;
}
