/* Attention as its formula reads, one query at a time. */
#include <math.h>

#include "base/memory.h"
#include "support/reference.h"

enum { LONGEST = 512 };

typedef struct {
    const tg_attention *in;
    size_t width, head_width;
    size_t first, length, head, i;
    double p[LONGEST];
} query;

/* Gradients of the inputs, in their layouts. */
typedef struct {
    double *qkv, *positions, *biases;
} gradients;

static size_t qkv_at(const query *q, size_t token, size_t part, size_t c) {
    return ((q->first + token) * 3 + part) * q->width + q->head * q->head_width + c;
}

static size_t row_at(const query *q, size_t row, size_t c) {
    return row * q->width + q->head * q->head_width + c;
}

/* score(i, j). With `d`, also adds `slope` times its derivatives there. */
static double score(const query *q, size_t j, gradients *d, double slope) {
    const tg_attention *in = q->in;
    size_t last = q->length - 1, distance = in->positions.rows / 2 - 1 - q->i + j;
    size_t segment = (q->i == last) == (j == last) ? TG_SAME_SEGMENT : TG_OTHER_SEGMENT;
    size_t reach = in->offsets.cols / 2;
    double sum = reach ? matrix_get(in->offsets, q->head * 2 * reach + reach + j - q->i) : 0;
    double scale = 1 / sqrt((double)q->head_width);
    for (size_t c = 0; c < q->head_width; c++)
        for (size_t term = 0; term < (in->biases ? 3 : 1); term++) {
            size_t at[] = {qkv_at(q, j, 1, c), row_at(q, distance, c), row_at(q, segment, c)};
            double left = matrix_get(in->qkv, qkv_at(q, q->i, 0, c));
            left += in->biases ? in->biases[row_at(q, term, c)] : 0;
            double right = term == 2 ? in->biases[at[2]]
                                     : matrix_get(term ? in->positions : in->qkv, at[term]);
            sum += scale * left * right;
            if (!d)
                continue;
            d->qkv[qkv_at(q, q->i, 0, c)] += slope * scale * right;
            d->biases[row_at(q, term, c)] += slope * scale * right;
            (double *[]){d->qkv, d->positions, d->biases}[term][at[term]] += slope * scale * left;
        }
    return sum;
}

static query query_at(const tg_attention *in, size_t row, size_t head) {
    size_t sequence = 0, width = in->qkv.cols / 3;
    while (in->start[sequence + 1] <= row)
        sequence++;
    size_t first = in->start[sequence];
    query q = {in,   width,      width / in->heads, first, in->start[sequence + 1] - first,
               head, row - first};
    double sum = 0;
    for (size_t j = 0; j < q.length; j++)
        sum += q.p[j] = exp(score(&q, j, NULL, 0));
    for (size_t j = 0; j < q.length; j++)
        q.p[j] /= sum;
    return q;
}

static double kept(const query *q, size_t j) {
    const tg_attention *in = q->in;
    return dropout_factor(in->dropout, ((q->first + q->i) * in->heads + q->head) * in->longest + j);
}

void reference_attend(tg_device *device, tg_matrix out, const tg_attention *in) {
    (void)device;
    memset(out.data, 0, tg_matrix_bytes(out));
    for (size_t task = 0; task < in->tokens * in->heads; task++) {
        query q = query_at(in, task / in->heads, task % in->heads);
        for (size_t c = 0; c < q.head_width; c++) {
            double sum = 0;
            for (size_t j = 0; j < q.length; j++)
                sum += q.p[j] * kept(&q, j) * matrix_get(in->qkv, qkv_at(&q, j, 2, c));
            matrix_set(out, row_at(&q, q.first + q.i, c), sum);
        }
    }
}

static void query_backward(const query *q, tg_matrix d_out, gradients *d) {
    double d_p[LONGEST] = {0}, expected = 0;
    for (size_t j = 0; j < q->length; j++) {
        for (size_t c = 0; c < q->head_width; c++) {
            double slope = kept(q, j) * matrix_get(d_out, row_at(q, q->first + q->i, c));
            d_p[j] += slope * matrix_get(q->in->qkv, qkv_at(q, j, 2, c));
            d->qkv[qkv_at(q, j, 2, c)] += slope * q->p[j];
        }
        expected += q->p[j] * d_p[j];
    }
    for (size_t j = 0; j < q->length; j++)
        score(q, j, d, q->p[j] * (d_p[j] - expected));
}

void reference_attend_backward(tg_device *device, tg_matrix d_qkv, tg_matrix d_positions,
                               float *d_biases, tg_matrix d_out, const tg_attention *in) {
    (void)device;
    size_t qkv = tg_matrix_count(d_qkv), positions = tg_matrix_count(d_positions);
    size_t biases = TG_BIAS_ROWS * d_out.cols;
    double *all = tg_allocate(qkv + positions + biases, sizeof *all);
    gradients d = {all, all + qkv, all + qkv + positions};
    for (size_t task = 0; task < in->tokens * in->heads; task++) {
        query q = query_at(in, task / in->heads, task % in->heads);
        query_backward(&q, d_out, &d);
    }
    for (size_t i = 0; i < qkv; i++)
        matrix_set(d_qkv, i, d.qkv[i]);
    for (size_t i = 0; i < positions; i++)
        matrix_set(d_positions, i, d.positions[i]);
    for (size_t i = 0; d_biases && i < biases; i++)
        d_biases[i] += (float)d.biases[i];
    free(all);
}
