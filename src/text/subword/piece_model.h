/* The model: what cuts one word into pieces of the vocabulary. */
#pragma once

#include "text/subword/trie.h"
#include "text/subword/work.h"

typedef struct tg_piece_model tg_piece_model;

/* Starts zeroed. */
struct tg_piece_model {
    /* Emits the ids of a word that is not empty. */
    tg_status (*encode)(const tg_piece_model *model, tg_text word, tg_subword_work *work);

    /* WordPiece and Unigram */
    tg_trie pieces;
    int32_t unknown_id;

    /* WordPiece */
    uint32_t continuation; /* the node after "##" */
    size_t max_word_characters;

    /* Unigram */
    double *scores; /* log-probabilities, by id */
    double unknown_score;

    /* BPE */
    tg_pair_map merges;    /* (left id, right id) -> rank, merged id */
    int32_t byte_ids[256]; /* -1 for a byte that the vocabulary lacks */
};

TG_MUST_USE tg_status tg_wordpiece_read(tg_spec *spec, json_t *json, tg_piece_model *model);
TG_MUST_USE tg_status tg_unigram_read(tg_spec *spec, json_t *json, tg_piece_model *model);
TG_MUST_USE tg_status tg_bpe_read(tg_spec *spec, json_t *json, tg_piece_model *model);

static inline void tg_piece_model_free(tg_piece_model *model) {
    free(model->pieces.slots);
    free(model->scores);
    free(model->merges.slots);
}
