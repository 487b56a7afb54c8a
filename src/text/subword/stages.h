/* The inside of a tokenizer: its stages, in the order that a text meets them. */
#pragma once

#include "text/subword/added_tokens.h"
#include "text/subword/post_processor.h"
#include "text/subword/pre_tokenizer.h"
#include "text/subword/tokenizer.h"

struct tg_tokenizer {
    tg_added_tokens raw_tokens;
    tg_normalizer normalizer;
    tg_added_tokens normalized_tokens;
    tg_pre_tokenizer pre_tokenizer;
    tg_piece_model model;
    tg_post_processor post_processor;
    size_t id_count;
};
