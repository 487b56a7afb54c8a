/* Ops that pick and combine rows, all through one sparse product. */
#include <assert.h>

#include "nn/node.h"
#include "nn/ops.h"

typedef struct {
    tg_node node;
    tg_csr weights;
    bool symmetric;
} combine_node;

/* A matrix may be some rows of a larger one. These are its starts, counted from its own first. */
static size_t *own_starts(tg_tape *tape, const tg_csr *matrix) {
    if (!matrix->start[0])
        return matrix->start;
    size_t *start = tg_tape_allocate(tape, matrix->rows + 1, sizeof *start);
    for (size_t r = 0; start && r <= matrix->rows; r++)
        start[r] = matrix->start[r] - matrix->start[0];
    return start;
}

static tg_sparse upload(tg_tape *tape, tg_node *node, const tg_csr *matrix, const int32_t *target) {
    size_t rows = matrix->rows, first = matrix->start[0], entries = tg_csr_entries(matrix);
    if (tape->kept && matrix->start == tape->kept->start && rows == tape->kept->rows)
        return tape->kept_on_device;
    return (tg_sparse){
        rows,
        entries,
        tg_node_upload(tape, node, own_starts(tape, matrix), (rows + 1) * sizeof(size_t)),
        tg_node_upload(tape, node, matrix->column + first, entries * sizeof(int32_t)),
        tg_node_upload(tape, node, matrix->value + first, entries * sizeof(float)),
        target ? tg_node_upload(tape, node, target, rows * sizeof *target) : NULL};
}

void tg_tape_keep(tg_tape *tape, const tg_csr *matrix) {
    tg_node holder = {0}; /* not on the tape, so its buffers stay taken */
    tape->kept_on_device = upload(tape, &holder, matrix, NULL);
    tape->kept = matrix;
}

/* Drops the empty rows, and lists in `target` what each remaining row was. */
static void keep_filled_rows(tg_csr *matrix, int32_t *target) {
    size_t kept = 0;
    for (size_t r = 0; r < matrix->rows; r++)
        if (matrix->start[r + 1] > matrix->start[kept]) {
            target[kept] = (int32_t)r;
            matrix->start[++kept] = matrix->start[r + 1];
        }
    matrix->rows = kept;
}

static void touch(tg_touched *touched, const int32_t *rows, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!touched->marked[rows[i]]) {
            touched->marked[rows[i]] = true;
            touched->rows[touched->count++] = rows[i];
        }
}

/* dx += weights^T dy, over only the rows of x that were read. */
static void combine_backward(tg_tape *tape, tg_node *node) {
    const combine_node *op = (combine_node *)node;
    tg_tensor *x = node->inputs[0];
    if (op->symmetric) {
        tg_sparse weights = upload(tape, node, &op->weights, NULL);
        bool accumulate = tg_open_gradient(tape, x);
        TG_RUN(tape, sparse_product, x->gradient, weights, node->out.gradient, accumulate);
        return;
    }
    tg_csr transposed;
    int32_t *target = tg_tape_allocate(tape, tg_csr_entries(&op->weights), sizeof *target);
    if (!target || tg_csr_transpose(&op->weights, &transposed, &tape->device->error) != TG_OK)
        return;
    keep_filled_rows(&transposed, target);
    if (x->touched)
        touch(x->touched, target, transposed.rows);
    tg_sparse weights = upload(tape, node, &transposed, target);
    tg_summed_gradient(tape, x);
    TG_RUN(tape, sparse_product, x->gradient, weights, node->out.gradient, true);
    tg_csr_free(&transposed);
}

/* The weights that give the same result from a table's bytes. */
static tg_csr with_scales(tg_tape *tape, tg_csr weights, const float *scales) {
    size_t first = weights.start[0], count = tg_csr_entries(&weights);
    tg_csr *scaled = tg_tape_csr(tape, weights.rows, weights.cols, count);
    if (!scaled)
        return weights;
    scaled->start = own_starts(tape, &weights);
    for (size_t e = 0; e < count; e++) {
        scaled->column[e] = weights.column[first + e];
        scaled->value[e] = weights.value[first + e] * scales[scaled->column[e]];
    }
    return scaled->start ? *scaled : weights;
}

/* Tables are stored in any type; what is read from them takes the device's. */
static tg_tensor *combine(tg_tape *tape, const tg_csr *weights, tg_tensor *x, bool symmetric) {
    if (!weights)
        return &tape->empty;
    tg_node recipe = {.inputs = {x}, .backward = combine_backward};
    tg_matrix out = {NULL, weights->rows, x->value.cols, tape->device->compute};
    combine_node *op = tg_node_new(tape, sizeof *op, recipe, out);
    if (!op)
        return &tape->empty;
    assert(weights->cols == x->value.rows);
    op->weights = x->scales ? with_scales(tape, *weights, x->scales) : *weights;
    op->symmetric = symmetric;
    tg_sparse sparse = upload(tape, &op->node, &op->weights, NULL);
    TG_RUN(tape, sparse_product, op->node.out.value, sparse, x->value, false);
    return &op->node.out;
}

tg_tensor *tg_combine(tg_tape *tape, const tg_csr *weights, tg_tensor *x) {
    return combine(tape, weights, x, false);
}

tg_tensor *tg_propagate(tg_tape *tape, const tg_csr *symmetric, tg_tensor *x) {
    assert(!x->touched);
    return combine(tape, symmetric, x, true);
}

/* Row r picks indices[r], or first + r if there are no indices. */
static tg_csr *selection(tg_tape *tape, size_t cols, const size_t *indices, size_t first,
                         size_t count) {
    tg_csr *picks = tg_tape_csr(tape, count, cols, count);
    for (size_t r = 0; picks && r < count; r++) {
        size_t index = indices ? indices[r] : first + r;
        tg_csr_begin_row(picks, r);
        if (index < cols)
            tg_csr_append(picks, r, index, 1);
    }
    return picks;
}

tg_tensor *tg_gather(tg_tape *tape, tg_tensor *x, const size_t *indices, size_t count) {
    return tg_combine(tape, selection(tape, x->value.rows, indices, 0, count), x);
}

tg_tensor *tg_slice(tg_tape *tape, tg_tensor *x, size_t first, size_t count) {
    return tg_combine(tape, selection(tape, x->value.rows, NULL, first, count), x);
}

tg_tensor *tg_repeat(tg_tape *tape, tg_tensor *row, size_t count) {
    return tg_gather(tape, row, tg_tape_allocate(tape, count, sizeof(size_t)), count);
}

void tg_scatter(tg_tape *tape, tg_matrix store, const size_t *indices, tg_tensor *x) {
    size_t count = x->value.rows;
    tg_csr *picks = selection(tape, count, NULL, 0, count);
    int32_t *target = tg_tape_allocate(tape, count, sizeof *target);
    tg_node *node = tg_node_new(tape, sizeof *node, (tg_node){0}, store);
    if (!node)
        return;
    for (size_t r = 0; r < count; r++)
        target[r] = (int32_t)(indices ? indices[r] : r);
    tg_sparse sparse = upload(tape, node, picks, target);
    TG_RUN(tape, sparse_product, store, sparse, x->value, false);
}
