/* Cutting a text into sentences, which is what a translator was trained on. */
#pragma once

#include "textgraft.h"

enum { TG_SENTENCE_BYTES = 320 };

/* The two parts, of all a text's sentences in turn, make up the text exactly. */
typedef struct {
    tg_text words; /* at most TG_SENTENCE_BYTES; empty only if the text starts with white space */
    tg_text gap;   /* the white space that follows */
} tg_sentence;

/* Takes the first sentence off `rest`, which is UTF-8 and not empty. A longer one than the limit is
 * divided after a clause, or else a word, or else a character. */
tg_sentence tg_take_sentence(tg_text *rest);

bool tg_has_letters(tg_text text);

/* Whether so little of a sentence's spelling is left in its paraphrase that the meaning has
 * probably gone too. A sentence of a word or two is too short to judge. */
bool tg_has_strayed(tg_text sentence, tg_text paraphrase);
