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

const tg_csr *tg_window_means(tg_tape *tape, const tg_windows *windows, size_t copies) {
    size_t count = tg_windows_count(windows), column = 0;
    tg_csr *means = tg_tape_csr(tape, copies * windows->texts, copies * count, copies * count);
    for (size_t row = 0; means && row < means->rows; row++) {
        const size_t *first = windows->first + row % windows->texts;
        tg_csr_begin_row(means, row);
        for (size_t w = first[0]; w < first[1]; w++)
            tg_csr_append(means, row, column++, 1 / (float)(first[1] - first[0]));
    }
    return means;
}

/* For each sequence, the one that it remembers; or SIZE_MAX. */
static const size_t *earlier_sequences(tg_tape *tape, size_t sequences, const tg_windows *windows,
                                       bool mixed) {
    size_t *earlier = tg_tape_allocate(tape, sequences, sizeof *earlier);
    size_t step = mixed ? 1 : windows->streams;
    for (size_t s = 0, text = 0; earlier && s < sequences; text = (text + 1) % windows->texts) {
        size_t count = (windows->first[text + 1] - windows->first[text]) * step;
        for (size_t i = 0; i < count; i++, s++)
            earlier[s] = i < step ? SIZE_MAX : s - step;
    }
    return earlier;
}

static void copy_rows(tg_csr *picks, size_t to, size_t from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tg_csr_begin_row(picks, to + i);
        tg_csr_append(picks, to + i, from + i, 1);
    }
}

const tg_recall *tg_recall_rows(tg_tape *tape, const tg_packing *packing, const tg_windows *windows,
                                bool mixed) {
    size_t sequences = packing->sequences;
    const size_t *earlier = earlier_sequences(tape, sequences, windows, mixed);
    size_t *start = tg_tape_allocate(tape, sequences + 1, sizeof *start);
    if (!start)
        return NULL;
    for (size_t s = 0; s < sequences; s++)
        start[s + 1] = start[s] + length_of(packing, s) +
                       (earlier[s] == SIZE_MAX ? 0 : length_of(packing, earlier[s]));
    size_t rows = start[sequences];
    const tg_packing *longer = packing_of(tape, start, sequences, false);
    tg_csr *extend = tg_tape_csr(tape, rows, packing->rows, rows);
    tg_csr *own = tg_tape_csr(tape, packing->rows, rows, packing->rows);
    tg_recall *recall = tg_tape_allocate(tape, 1, sizeof *recall);
    if (!recall)
        return NULL;
    for (size_t s = 0; s < sequences; s++) {
        size_t length = length_of(packing, s), begin = start[s + 1] - length;
        if (earlier[s] != SIZE_MAX)
            copy_rows(extend, start[s], packing->start[earlier[s]], begin - start[s]);
        copy_rows(extend, begin, packing->start[s], length);
        copy_rows(own, packing->start[s], begin, length);
    }
    *recall = (tg_recall){longer, extend, end_with_filler(own, packing->start[sequences])};
    return recall;
}
