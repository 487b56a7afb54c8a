/* Unigram: the pieces whose log-probabilities have the largest sum, by the Viterbi algorithm.
 *
 * Wherever no piece spans a position, every path passes through it. A word is solved one such
 * stretch at a time, so that text without spaces needs little memory and can be left early. */
#include <float.h>
#include <math.h>

#include "text/subword/characters.h"
#include "text/subword/piece_model.h"

/* An unknown character scores this much below the rarest piece, as in SentencePiece. */
static const double UNKNOWN_PENALTY = 10;

/* The best path to a position, and its last piece. */
typedef struct {
    double score;
    int32_t id;
    uint32_t size; /* 0 while no path ends here */
} path;

typedef struct {
    path *best;   /* [reach + 1], by bytes from the start of the stretch */
    size_t reach; /* where the furthest piece so far ends */
} lattice;

/* Of equal paths the first one offered stays, which is the one with the longest last piece. */
static inline tg_status offer(lattice *paths, size_t start, size_t size, int32_t id, double score,
                              tg_subword_work *work) {
    size_t end = start + size;
    if (end > paths->reach) {
        TG_CHECK(TG_SCRATCH(work, 0, paths->best, end + 1));
        while (paths->reach < end)
            paths->best[++paths->reach].size = 0;
    }
    score += paths->best[start].score;
    if (!paths->best[end].size || score > paths->best[end].score)
        paths->best[end] = (path){score, id, (uint32_t)size};
    return TG_OK;
}

/* Offers each piece that starts at `start`, and the unknown token if the character is no piece. */
static tg_status offer_pieces(const tg_piece_model *model, tg_text text, size_t start,
                              lattice *paths, tg_subword_work *work) {
    size_t character_size = tg_character_size(text.data[start]);
    bool is_known = false;
    uint32_t node = TG_TRIE_ROOT;
    for (size_t size = 1; start + size <= text.size; size++) {
        const tg_pair_entry *edge = tg_trie_edge(&model->pieces, node, text.data[start + size - 1]);
        if (!edge)
            break;
        node = edge->number;
        if (edge->id >= 0) {
            TG_CHECK(offer(paths, start, size, edge->id, model->scores[edge->id], work));
            is_known |= size == character_size;
        }
    }
    if (is_known)
        return TG_OK;
    return offer(paths, start, character_size, model->unknown_id, model->unknown_score, work);
}

/* Emits the best path. Unknown tokens that touch become one, within the word whose ids start at
 * `word_start`. */
static tg_status emit_path(const tg_piece_model *model, const lattice *paths, size_t word_start,
                           tg_subword_work *work) {
    int32_t *backwards;
    TG_CHECK(TG_SCRATCH(work, 1, backwards, paths->reach));
    size_t count = 0;
    for (size_t end = paths->reach; end > 0; end -= paths->best[end].size)
        backwards[count++] = paths->best[end].id;
    while (count > 0) {
        int32_t id = backwards[--count];
        bool fuses = id == model->unknown_id && work->id_count > word_start &&
                     work->ids[work->id_count - 1] == id;
        if (!fuses)
            TG_CHECK(tg_work_emit(work, id));
    }
    return TG_OK;
}

static tg_status encode(const tg_piece_model *model, tg_text word, tg_subword_work *work) {
    size_t word_start = work->id_count;
    double score = 0; /* carried over, because its rounding decides between equal paths */
    while (word.size && !tg_work_is_full(work)) {
        lattice paths = {0};
        TG_CHECK(TG_SCRATCH(work, 0, paths.best, 1));
        paths.best[0].score = score;
        size_t at = 0;
        do {
            TG_CHECK(offer_pieces(model, word, at, &paths, work));
            at += tg_character_size(word.data[at]);
        } while (at < paths.reach);
        TG_CHECK(emit_path(model, &paths, word_start, work));
        score = paths.best[at].score;
        word = tg_text_between(word, at, word.size);
    }
    return TG_OK;
}

/* ---- Reading ---- */

/* The `tokenizers` library reads a number as (double)digits / 10^decimals, which for 17 digits can
 * be one unit in the last place off. That unit decides between paths such as "---" "-" and "-"
 * "---", so this recovers the digits, the fewest that identify the score, and does the same. */
static double as_library_reads(double score) {
    int exponent;
    uint64_t mantissa = (uint64_t)ldexp(frexp(fabs(score), &exponent), DBL_MANT_DIG);
    int shift = DBL_MANT_DIG - exponent; /* |score| = mantissa / 2^shift */
    if (shift < 1 || shift > 64)         /* outside 2^-12 to 2^52, the sums below could overflow */
        return score;
    __int128 unit = (__int128)1 << shift;
    for (__int128 power = 1;; power *= 10) {
        __int128 scaled = mantissa * power, digits = scaled >> shift, excess = scaled & (unit - 1);
        if (2 * excess + (digits & 1) > unit) { /* round half to even */
            digits++;
            excess = unit - excess;
        }
        if (2 * excess < power)
            return copysign((double)digits / (double)power, score);
    }
}

tg_status tg_unigram_read(tg_spec *spec, json_t *json, tg_piece_model *model) {
    const json_t *vocabulary = json_object_get(json, "vocab");
    const json_t *unknown_id = json_object_get(json, "unk_id");
    size_t count = json_array_size(vocabulary);
    if (tg_spec_is_absent(unknown_id))
        return tg_spec_unsupported(spec, "a Unigram model without %s", "unk_id");
    TG_CHECK(tg_spec_id(spec, unknown_id, &model->unknown_id));
    if ((size_t)model->unknown_id >= count)
        return tg_spec_malformed(spec, "unk_id is not among the vocabulary's %zu pieces", count);
    spec->id_count = TG_MAX(spec->id_count, count);
    model->encode = encode;

    TG_CHECK(TG_NEW(model->scores, count, spec->error));
    TG_CHECK(tg_pair_reserve(&model->pieces, 3 * count, spec->error));
    double lowest = INFINITY;
    tg_text group[TG_TRIE_GROUP];
    for (size_t id = 0; id < count; id++) {
        const json_t *entry = json_array_get(vocabulary, id), *score = json_array_get(entry, 1);
        size_t place = id % TG_TRIE_GROUP;
        group[place] = tg_spec_text(json_array_get(entry, 0));
        if (!group[place].data || !json_is_number(score))
            return tg_spec_malformed(spec, "vocabulary entry %zu is not a piece and a score", id);
        if (place + 1 == TG_TRIE_GROUP || id + 1 == count)
            TG_CHECK(
                tg_trie_add_group(spec, &model->pieces, group, place + 1, (int32_t)(id - place)));
        model->scores[id] = as_library_reads(json_number_value(score));
        lowest = TG_MIN(lowest, model->scores[id]);
    }
    model->unknown_score = lowest - UNKNOWN_PENALTY;
    return TG_OK;
}
