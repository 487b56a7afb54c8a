/* Attention, one head of one sequence at a time and a block of queries at a time, so that scores
 * never leave the cache. The backward pass computes them again instead of storing them. */
#include <omp.h>

#include "kernel/simd/panel.h"

enum { BLOCK = 32 };
enum { QUERY, KEY, VALUE };

/* One thread's state. Sizes: L tokens, D head width, B queries in a block. */
typedef struct {
    tg_attention in;
    size_t width, head_width;
    float scale;

    size_t head, first, length; /* the sequence's rows start at `first` */
    size_t query, queries;      /* the block, within the sequence */
    panel keys_t, positions_t, positions;

    cell *packed[5];                        /* [2 L, D] each, kept through a sequence or a head */
    cell *left, *right;                     /* [B, L + B] and [B, D]: operands of one product */
    float *scores, *d_scores, *by_distance; /* [B, L + B] */
    float *result, *extra;                  /* [B, D] */
    float *d_keys, *d_values, *d_positions; /* [2 L, D] */
} worker;

enum { KEYS_T, VALUES, KEYS, POSITIONS_T, POSITIONS }; /* the slots of `packed` */

static worker new_worker(const tg_attention *in, float *memory, size_t *floats) {
    worker w = {.in = *in, .width = in->qkv.cols / 3};
    w.head_width = w.width / in->heads;
    w.scale = 1 / sqrtf((float)w.head_width);
    size_t padded = TG_ROUND_UP(w.head_width, TILE_COLS), slack = BLOCK + 2 * TILE_COLS;
    size_t tall = (TG_MAX(in->longest, in->positions.rows) + slack) * padded;
    size_t wide = BLOCK * TG_MAX(TG_ROUND_UP(in->longest, TILE_COLS) + slack, padded);
    *floats = TG_ROUND_UP(8 * tall + 7 * wide, 1024);
    if (!memory)
        return w;
    for (size_t i = 0; i < TG_COUNT(w.packed); i++)
        w.packed[i] = (cell *)(memory + i * tall);
    w.d_keys = memory + 5 * tall;
    w.d_values = memory + 6 * tall;
    w.d_positions = memory + 7 * tall;
    memory += 8 * tall;
    w.left = (cell *)memory;
    w.right = (cell *)(memory + wide);
    w.scores = memory + 2 * wide;
    w.d_scores = memory + 3 * wide;
    w.by_distance = memory + 4 * wide;
    w.result = memory + 5 * wide;
    w.extra = memory + 6 * wide;
    return w;
}

/* This head's queries, keys or values over the sequence. */
static view sequence_part(const worker *w, tg_matrix qkv, size_t part) {
    return view_of(qkv, w->first, w->length, part * w->width + w->head * w->head_width,
                   w->head_width);
}

/* This head's columns over the block: the queries of a qkv matrix, or the outputs. */
static view block_part(const worker *w, tg_matrix matrix) {
    return view_of(matrix, w->first + w->query, w->queries, w->head * w->head_width, w->head_width);
}

static view head_part(const worker *w, tg_matrix matrix) {
    return view_of(matrix, 0, matrix.rows, w->head * w->head_width, w->head_width);
}

static size_t bias_at(const worker *w, size_t row) {
    return row * w->width + w->head * w->head_width;
}

static view biased_queries(const worker *w, size_t bias) {
    view queries = block_part(w, w->in.qkv);
    return w->in.biases ? view_plus(queries, w->in.biases + bias_at(w, bias)) : queries;
}

static size_t dropout_index(const worker *w, size_t row) {
    return ((w->first + w->query + row) * w->in.heads + w->head) * w->in.longest;
}

/* ---- XLNet's relative terms ---- */

/* The rows of `positions` that the block reads. Its query i and key j read row
 * first + shift - i + j. `first` begins a cell. */
typedef struct {
    size_t first, count, shift;
} window;

static window block_window(const worker *w) {
    size_t origin = w->in.positions.rows / 2 - 1 - w->query;
    size_t first = (origin - (w->queries - 1)) / PACK * PACK;
    return (window){first, origin + w->length - first, origin - first};
}

/* s(other) - s(same). Only the difference matters, since softmax ignores a row's constant. */
static vec segment_gap(const worker *w, size_t col) {
    size_t left = w->head_width - col;
    return v_load(w->in.biases, TG_F32, bias_at(w, TG_OTHER_SEGMENT) + col, left) -
           v_load(w->in.biases, TG_F32, bias_at(w, TG_SAME_SEGMENT) + col, left);
}

/* The keys [*first, *end) are in the other segment from the block's query `row`. */
static void other_segment(const worker *w, size_t row, size_t *first, size_t *end) {
    bool last = w->query + row == w->length - 1;
    *first = last ? 0 : w->length - 1;
    *end = last ? w->length - 1 : w->length;
}

static void add_relative_scores(const worker *w, view scores) {
    window span = block_window(w);
    panel positions = w->positions_t;
    positions.cells += span.first;
    positions.count = span.count;
    view by_distance = multiply(
        w->by_distance, pack_left(w->left, biased_queries(w, TG_POSITION_BIAS)), positions, false);
    view segment_queries = biased_queries(w, TG_SEGMENT_BIAS);
    for (size_t i = 0; i < w->queries; i++) {
        float *row = row_of(scores, i);
        const float *shifted = row_of(by_distance, i) + span.shift - i;
        for (size_t j = 0; j < w->length; j += LANES)
            v_put(row, j, v_get(row, j) + v_get(shifted, j));
        vec sum = {0};
        for (size_t c = 0; c < w->head_width; c += LANES)
            sum = v_fma(view_load(segment_queries, i, c), segment_gap(w, c), sum);
        size_t first, end;
        other_segment(w, i, &first, &end);
        for (float gap = v_sum(sum); first < end; first++)
            row[first] += gap;
    }
}

static void add_to_bias(const worker *w, float *d_biases, size_t bias, size_t col, vec amount) {
    size_t at = bias_at(w, bias) + col, left = w->head_width - col;
    v_store(d_biases, TG_F32, at, left, v_load(d_biases, TG_F32, at, left) + amount);
}

/* `d_queries` holds the content term's gradient, and gains the other two. */
static void relative_backward(const worker *w, view d_scores, view d_queries, float *d_biases) {
    window span = block_window(w);
    size_t stride = TG_ROUND_UP(span.count, LANES);
    view by_distance = {w->by_distance, TG_F32, w->queries, stride, stride, NULL};
    memset(w->by_distance, 0, w->queries * stride * sizeof(float));
    for (size_t i = 0; i < w->queries; i++)
        memcpy(row_of(by_distance, i) + span.shift - i, row_of(d_scores, i),
               w->length * sizeof(float));

    panel positions = w->positions, left = pack_left(w->left, by_distance);
    positions.cells += span.first / PACK * positions.along;
    left.depth = TG_CEIL_DIV(span.count, PACK);
    view d_position_queries = multiply(w->extra, left, positions, false);
    multiply(w->d_positions + span.first * d_queries.stride, pack_down(w->left, by_distance),
             pack_down(w->right, biased_queries(w, TG_POSITION_BIAS)), true);

    view segment_queries = biased_queries(w, TG_SEGMENT_BIAS);
    for (size_t i = 0; i < w->queries; i++) {
        size_t first, end;
        float d_gap = 0;
        for (other_segment(w, i, &first, &end); first < end; first++)
            d_gap += row_of(d_scores, i)[first];
        for (size_t c = 0; c < w->head_width; c += LANES) {
            vec content = v_get(row_of(d_queries, i), c);
            vec position = v_get(row_of(d_position_queries, i), c);
            vec segment = d_gap * segment_gap(w, c);
            vec d_other = d_gap * view_load(segment_queries, i, c);
            add_to_bias(w, d_biases, TG_CONTENT_BIAS, c, content);
            add_to_bias(w, d_biases, TG_POSITION_BIAS, c, position);
            add_to_bias(w, d_biases, TG_SEGMENT_BIAS, c, segment);
            add_to_bias(w, d_biases, TG_SAME_SEGMENT, c, -d_other);
            add_to_bias(w, d_biases, TG_OTHER_SEGMENT, c, d_other);
            v_put(row_of(d_queries, i), c, content + position + segment);
        }
    }
}

/* ---- One sequence ---- */

/* Scores are scaled later, and these must not be. */
static void add_offsets(const worker *w, view scores) {
    vec unscale = v_all(1 / w->scale);
    for (size_t i = 0; i < w->queries; i++) {
        const float *offsets = TG_OFFSETS(w->in, w->head, w->query + i);
        float *row = row_of(scores, i);
        for (size_t j = 0; j < w->length; j += LANES)
            v_put(row, j, v_fma(v_load(offsets, TG_F32, j, w->length - j), unscale, v_get(row, j)));
    }
}

static view block_scores(worker *w) {
    w->queries = TG_MIN(BLOCK, w->length - w->query);
    view scores = multiply(w->scores, pack_left(w->left, biased_queries(w, TG_CONTENT_BIAS)),
                           w->keys_t, false);
    if (w->in.biases)
        add_relative_scores(w, scores);
    if (w->in.offsets.data)
        add_offsets(w, scores);
    return whole_vectors(scores);
}

/* Makes the left operand of the product with the values from ABREAST rows of scores. It is left
 * unnormalised, and `sums` gets each row's total. */
INLINE void exponentiate_rows(const worker *w, view scores, size_t first, tg_dropout dropout,
                              float *sums) {
    size_t length = w->length, last = (length - 1) / LANES * LANES;
    float *rows = row_of(scores, first), scale = w->scale * (float)M_LOG2E;
    void *weights = w->left + first * scores.stride / PACK;
    vec top[ABREAST], sum[ABREAST] = {0};
    FOR_ABREAST (k) {
        top[k] = v_first(v_get(rows, k * scores.stride + last), length - last, -INFINITY);
        v_put(rows, k * scores.stride + last, top[k]);
    }
    for (size_t j = 0; j < last; j += LANES)
        FOR_ABREAST (k)
            top[k] = v_max(top[k], v_get(rows, k * scores.stride + j));
    FOR_ABREAST (k)
        top[k] = v_all(-scale * v_largest(top[k]));
    for (size_t j = 0; j < length; j += LANES) {
        vec power[ABREAST];
        FOR_ABREAST (k)
            power[k] = v_exp2(v_fma(v_get(rows, k * scores.stride + j), v_all(scale), top[k]),
                              CELL_TYPE == TG_BF16);
        FOR_ABREAST (k) {
            sum[k] += power[k];
            v_store_whole(weights, CELL_TYPE, k * scores.stride + j,
                          v_drop(power[k], dropout, dropout_index(w, first + k) + j));
        }
    }
    FOR_ABREAST (k)
        sums[first + k] = v_sum(sum[k]);
}

static void forward_sequence(worker *w, tg_matrix out) {
    panel values = pack_down(w->packed[VALUES], sequence_part(w, w->in.qkv, VALUE));
    for (w->query = 0; w->query < w->length; w->query += BLOCK) {
        view scores = block_scores(w), to = block_part(w, out);
        float sums[BLOCK] = {0};
        for (size_t i = 0; i < TG_ROUND_UP(scores.rows, TILE_ROWS); i += ABREAST)
            if (w->in.dropout.threshold)
                exponentiate_rows(w, scores, i, w->in.dropout, sums);
            else
                exponentiate_rows(w, scores, i, (tg_dropout){0}, sums);
        panel weights = {w->left, scores.rows, values.depth, scores.stride / PACK, 1};
        view result = multiply(w->result, weights, values, false);
        for (size_t i = 0; i < to.rows; i++)
            for (size_t c = 0; c < to.cols; c += LANES)
                v_write(to, i * to.stride + c, to.cols - c,
                        v_get(row_of(result, i), c) * (1 / sums[i]));
    }
}

/* Turns a row of scores into its weights after dropout, and their gradient into the scores'. */
static void softmax_row_backward(const worker *w, float *row, float *d_row, size_t index) {
    size_t length = w->length;
    tg_dropout dropout = w->in.dropout;
    float scale = w->scale, factor = v_exponentiate(row, length, scale);
    vec sum = {0};
    for (size_t j = 0; j < length; j += LANES) {
        vec weight = v_drop(v_get(row, j) * factor, dropout, index + j);
        vec pull = weight * v_get(d_row, j);
        sum += pull;
        v_put(d_row, j, pull);
        v_put(w->by_distance, j, weight);
    }
    float expected = v_sum(sum) * factor;
    for (size_t j = 0; j < length; j += LANES) {
        v_put(d_row, j, (v_get(d_row, j) - v_get(row, j) * expected) * scale);
        v_put(row, j, v_get(w->by_distance, j));
    }
}

static void backward_sequence(worker *w, tg_matrix d_qkv, float *d_biases, tg_matrix d_out) {
    panel keys = pack_down(w->packed[KEYS], sequence_part(w, w->in.qkv, KEY));
    panel values_t = pack_transposed(w->packed[VALUES], sequence_part(w, w->in.qkv, VALUE), false);
    view d_keys = {0}, d_values = {0};
    for (w->query = 0; w->query < w->length; w->query += BLOCK) {
        view weights = block_scores(w), d_result = block_part(w, d_out);
        view d_scores =
            whole_vectors(multiply(w->d_scores, pack_left(w->left, d_result), values_t, false));
        for (size_t i = 0; i < w->queries; i++)
            softmax_row_backward(w, row_of(weights, i), row_of(d_scores, i), dropout_index(w, i));

        bool later = w->query > 0;
        d_values = multiply(w->d_values, pack_down(w->left, weights), pack_down(w->right, d_result),
                            later);
        d_keys = multiply(w->d_keys, pack_down(w->left, d_scores),
                          pack_down(w->right, biased_queries(w, TG_CONTENT_BIAS)), later);
        panel left = pack_left(w->left, d_scores);
        left.depth = keys.depth;
        view d_queries = multiply(w->result, left, keys, false);
        if (w->in.biases)
            relative_backward(w, d_scores, d_queries, d_biases);
        view_copy(block_part(w, d_qkv), d_queries);
    }
    view_copy(sequence_part(w, d_qkv, KEY), d_keys);
    view_copy(sequence_part(w, d_qkv, VALUE), d_values);
}

/* ---- Sharing out the work ---- */

/* `d_out` is absent in the forward pass. */
typedef struct {
    tg_matrix out, d_positions, d_out;
    float *d_biases;
} pass;

static void run_head(worker *w, const pass *p, size_t sequence, size_t end) {
    bool relative = w->in.biases != NULL, backward = p->d_out.data != NULL;
    size_t padded = TG_ROUND_UP(w->head_width, TILE_COLS), distances = w->in.positions.rows;
    if (relative)
        w->positions_t =
            pack_transposed(w->packed[POSITIONS_T], head_part(w, w->in.positions), true);
    if (relative && backward) {
        w->positions = pack_down(w->packed[POSITIONS], head_part(w, w->in.positions));
        memset(w->d_positions, 0, (distances + TILE_COLS) * padded * sizeof(float));
    }
    for (; sequence < end; sequence++) {
        w->first = w->in.start[sequence];
        w->length = w->in.start[sequence + 1] - w->first;
        w->keys_t = pack_transposed(w->packed[KEYS_T], sequence_part(w, w->in.qkv, KEY), false);
        if (backward)
            backward_sequence(w, p->out, p->d_biases, p->d_out);
        else
            forward_sequence(w, p->out);
    }
    if (relative && backward)
        view_copy(head_part(w, p->d_positions),
                  (view){w->d_positions, TG_F32, distances, padded, padded, NULL});
}

static void run(tg_device *device, const tg_attention *in, const pass *p) {
    size_t floats;
    new_worker(in, NULL, &floats);
    float *memory = tg_cpu_scratch(device, (size_t)device->threads * floats * sizeof *memory);
    if (!memory)
        return;
    /* Sequences share a head's relative terms, so there one task takes them all. */
    size_t together = in->biases ? in->sequences : 1, tasks = in->sequences / together * in->heads;
#pragma omp parallel num_threads(device->threads)
    {
        size_t unused;
        worker w = new_worker(in, memory + (size_t)omp_get_thread_num() * floats, &unused);
#pragma omp for schedule(guided) nowait
        for (size_t task = 0; task < tasks; task++) {
            size_t sequence = task / in->heads * together;
            w.head = task % in->heads;
            run_head(&w, p, sequence, sequence + together);
        }
    }
    tg_matrix filler = tg_matrix_rows(p->out, in->tokens, p->out.rows - in->tokens);
    memset(filler.data, 0, tg_matrix_bytes(filler));
}

static void attend(tg_device *device, tg_matrix out, const tg_attention *in) {
    run(device, in, &(pass){.out = out});
}

static void attend_backward(tg_device *device, tg_matrix d_qkv, tg_matrix d_positions,
                            float *d_biases, tg_matrix d_out, const tg_attention *in) {
    run(device, in, &(pass){d_qkv, d_positions, d_out, d_biases});
}

void PER_ISA(tg_install_attention)(tg_kernels *kernels) {
    kernels->attend = attend;
    kernels->attend_backward = attend_backward;
}
