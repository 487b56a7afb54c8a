/* Which rows of a packed batch go where: the sparse matrices behind embedding, pooling and mixing.
 * Everything here lives in the tape's host memory, and is NULL if the tape has failed. */
#pragma once

#include "model/windows.h"
#include "nn/ops.h"

/* DoubleMix. Each text comes as TG_STREAMS sequences: the original, then two perturbed ones. */
enum { TG_STREAMS = 3 };

typedef struct {
    size_t layer;              /* mix after this many layers */
    float weights[TG_STREAMS]; /* they sum to 1 */
} tg_mix;

/* Integer products take any number of rows, so they need no filler. */
const tg_packing *tg_pack(tg_tape *tape, const tg_lists *sequences, bool filled);

/* [rows, table_rows]: picks each token's id, or with no `sequences` its position. */
const tg_csr *tg_lookup_rows(tg_tape *tape, const tg_packing *packing, const tg_lists *sequences,
                             size_t table_rows);

typedef enum { TG_POOL_FIRST, TG_POOL_LAST, TG_POOL_MEAN } tg_pooling;

/* [sequences, rows] */
const tg_csr *tg_pooling_rows(tg_tape *tape, const tg_packing *packing, tg_pooling pooling);

/* One row for each sequence: how a batch looks once it is pooled. */
const tg_packing *tg_pack_pooled(tg_tape *tape, size_t sequences);

/* Turns n texts' streams into 2 n sequences, the originals and then their mixtures, and replaces
 * *packing to match. A perturbed stream is stretched or squeezed to its original's length, each
 * position reading the nearest one, so the first and the last tokens always line up. */
const tg_csr *tg_mixing_rows(tg_tape *tape, const tg_packing **packing, const tg_mix *mix);

/* [copies * texts, copies * windows]: the mean of each text's windows. There are two copies of
 * every window after mixing. */
const tg_csr *tg_window_means(tg_tape *tape, const tg_windows *windows, size_t copies);

/* XLNet's segment memory: each window attends to the one before it in its text, too. */
typedef struct {
    const tg_packing *packing; /* of the sequences, each lengthened by the one before */
    const tg_csr *extend;      /* [its rows, the batch's rows] */
    const tg_csr *own;         /* the other way, without the added rows */
} tg_recall;

/* `packing` holds the streams of `windows` or, if `mixed`, what tg_mixing_rows made of them. */
const tg_recall *tg_recall_rows(tg_tape *tape, const tg_packing *packing, const tg_windows *windows,
                                bool mixed);
