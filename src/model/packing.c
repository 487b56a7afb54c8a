#include "model/packing.h"

/* Coarser steps as batches grow: few distinct sizes, for about 2% of filler. */
static size_t rounded_rows(size_t tokens) {
    size_t step = tokens <= 64 ? 1 : tokens <= 256 ? 8 : tokens <= 1024 ? 16 : 32;
    return TG_ROUND_UP(tokens, step);
}

static size_t length_of(const tg_packing *packing, size_t sequence) {
    return packing->start[sequence + 1] - packing->start[sequence];
}

/* Completes a packing from its starts. Once every sequence is one row, there is no filler. */
static const tg_packing *packing_of(tg_tape *tape, const size_t *start, size_t sequences,
                                    bool filled) {
    tg_packing *packing = tg_tape_allocate(tape, 1, sizeof *packing);
    if (!packing)
        return NULL;
    size_t tokens = start[sequences];
    *packing = (tg_packing){sequences, 0,
                            filled && tokens > sequences ? rounded_rows(tokens) : tokens, start};
    for (size_t s = 0; s < sequences; s++)
        packing->longest = TG_MAX(packing->longest, length_of(packing, s));
    return packing;
}

const tg_packing *tg_pack(tg_tape *tape, const tg_lists *sequences, bool filled) {
    size_t *start = tg_tape_allocate(tape, sequences->count + 1, sizeof *start);
    if (!start)
        return NULL;
    for (size_t s = 0; s <= sequences->count; s++)
        start[s] = sequences->start[s] - sequences->start[0];
    return packing_of(tape, start, sequences->count, filled);
}

const tg_packing *tg_pack_pooled(tg_tape *tape, size_t sequences) {
    size_t *start = tg_tape_allocate(tape, sequences + 1, sizeof *start);
    if (!start)
        return NULL;
    for (size_t s = 0; s <= sequences; s++)
        start[s] = s;
    return packing_of(tape, start, sequences, false);
}

static const tg_csr *end_with_filler(tg_csr *matrix, size_t tokens) {
    for (size_t row = tokens; row < matrix->rows; row++)
        tg_csr_begin_row(matrix, row);
    return matrix;
}

const tg_csr *tg_lookup_rows(tg_tape *tape, const tg_packing *packing, const tg_lists *sequences,
                             size_t table_rows) {
    tg_csr *picks = tg_tape_csr(tape, packing->rows, table_rows, packing->rows);
    if (!picks)
        return NULL;
    size_t row = 0;
    for (size_t s = 0; s < packing->sequences; s++)
        for (size_t i = 0; i < length_of(packing, s); i++, row++) {
            tg_csr_begin_row(picks, row);
            tg_csr_append(picks, row, sequences ? (size_t)tg_list(sequences, s)[i] : i, 1);
        }
    return end_with_filler(picks, row);
}

const tg_csr *tg_pooling_rows(tg_tape *tape, const tg_packing *packing, tg_pooling pooling) {
    tg_csr *pool = tg_tape_csr(tape, packing->sequences, packing->rows, packing->rows);
    for (size_t s = 0; pool && s < packing->sequences; s++) {
        size_t count = pooling == TG_POOL_MEAN ? length_of(packing, s) : 1;
        size_t first = pooling == TG_POOL_LAST ? packing->start[s + 1] - 1 : packing->start[s];
        tg_csr_begin_row(pool, s);
        for (size_t i = 0; i < count; i++)
            tg_csr_append(pool, s, first + i, 1 / (float)count);
    }
    return pool;
}

/* Position i of `length`, as the nearest position of `other`. */
static size_t stretch(size_t i, size_t length, size_t other) {
    return length > 1 ? (2 * i * (other - 1) + length - 1) / (2 * (length - 1)) : 0;
}

/* The first stream of the text behind mixed sequence s, which is an original or a mixture. */
static size_t original_of(size_t s, size_t texts) {
    return (s < texts ? s : s - texts) * TG_STREAMS;
}

const tg_csr *tg_mixing_rows(tg_tape *tape, const tg_packing **packing, const tg_mix *mix) {
    const tg_packing *streams = *packing;
    size_t texts = streams->sequences / TG_STREAMS;
    size_t *start = tg_tape_allocate(tape, 2 * texts + 1, sizeof *start);
    if (!start)
        return NULL;
    for (size_t s = 0; s < 2 * texts; s++)
        start[s + 1] = start[s] + length_of(streams, original_of(s, texts));
    const tg_packing *mixed = packing_of(tape, start, 2 * texts, true);
    tg_csr *weights = mixed ? tg_tape_csr(tape, mixed->rows, streams->rows, 2 * mixed->rows) : NULL;
    if (!weights)
        return NULL;

    size_t row = 0;
    for (size_t s = 0; s < 2 * texts; s++) {
        size_t original = original_of(s, texts), length = length_of(mixed, s);
        for (size_t i = 0; i < length; i++, row++) {
            tg_csr_begin_row(weights, row);
            for (size_t k = 0; k < (s < texts ? 1 : TG_STREAMS); k++) {
                size_t from = stretch(i, length, length_of(streams, original + k));
                tg_csr_append(weights, row, streams->start[original + k] + from,
                              s < texts ? 1 : mix->weights[k]);
            }
        }
    }
    *packing = mixed;
    return end_with_filler(weights, row);
}
