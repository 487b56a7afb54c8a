/* Word-word edges by pointwise mutual information over sliding windows.
 *
 * Windows move one word at a time and never cross documents; a document no longer than a window is
 * one window. With W windows, W(i) of them holding word i and W(i, j) holding both i and j,
 * PMI(i, j) = log(W(i, j) W / (W(i) W(j))). Two different words are joined if it is positive. */
#pragma once

#include "base/lists.h"
#include "tensor/csr.h"

typedef struct {
    size_t window;
    size_t neighbors; /* an edge must be among this many strongest of both its words; 0 keeps all */
} tg_pmi_settings;

/* A symmetric [words, words] matrix with an empty diagonal. Columns are in no special order. */
TG_MUST_USE tg_status tg_pmi(const tg_lists *documents, size_t words, tg_pmi_settings settings,
                             int threads, tg_csr *out, tg_error *error);

size_t tg_window_count(const tg_lists *documents, size_t window);
