/* Attention's backward pass. One kernel works out again the weights W, which are the probabilities
 * after dropout, and the slopes G of the unscaled scores. The rest are products, in which each
 * block owns its output:
 *   d_values = W^T d_out                 d_keys = G^T (q + content)
 *   d_queries = G keys + G' positions    d_positions = G'^T (q + position)
 * where G' is G with its columns numbered by distance. */
#include "kernel/cuda/attention.cuh"

/* The sequences are split into this many groups, each with a partial sum of d_positions. */
enum { MOST_GROUPS = 16 };

/* A head's square of W or G, each of which is [heads * tokens, at least longest]. */
template <class T> INLINE view<T> square_of(const head<T> &h, tg_matrix all) {
    T *corner = (T *)all.data + (blockIdx.y * h.in.tokens + h.first) * all.cols;
    return {corner, all.cols, h.length, h.length};
}

/* ---- Weights and slopes ---- */

template <class T> struct slope_tiles {
    const tg_attention &in;
    tile_space space = {};
    scorer<T> scoring = {in, space};
    tile<T> d_out = space.take<T>(TILE, padded_width(in));
    tile<T> values = space.take<T>(TILE, padded_width(in));
    tile<float> d_weights = space.take<float>(TILE, TILE);
};

/* This thread's scores, and the gradient of their probabilities. */
struct scored_pack {
    pack scores, d_p;
};

template <class T>
INLINE scored_pack meet_keys(const head<T> &h, const slope_tiles<T> &t, int first_key) {
    t.scoring.stage_keys(h, first_key);
    stage(t.values, h.of(h.in.qkv, VALUES), first_key);
    __syncthreads();
    t.scoring.score(h);
    multiply<TG_TRANSPOSE_B>(t.d_weights, t.d_out, t.values);
    __syncthreads();
    pack d_weights = load_pack(t.d_weights.at(own_row(), own_col()), PACK);
    return {t.scoring.own_scores(h, first_key),
            h.dropped(d_weights, t.scoring.first_query + own_row(), first_key + own_col())};
}

/* G = p (d_p - p . d_p) / sqrt(width), so a first pass over the keys finds the sums. */
template <class T>
static __global__ void find_slopes(tg_attention in, tg_matrix weights, tg_matrix slopes,
                                   tg_matrix d_out) {
    head<T> h(in, own_sequence(in));
    int first_query = own_first_token(in), query = first_query + own_row();
    if (first_query >= h.length)
        return;
    slope_tiles<T> t{in};
    t.scoring.stage_queries(h, first_query);
    stage(t.d_out, h.of(d_out), first_query);

    running_softmax softmax;
    float expected = 0;
    for (int first_key = 0; first_key < h.length; first_key += TILE) {
        scored_pack own = meet_keys(h, t, first_key);
        expected *= softmax.absorb(own.scores);
        EACH (e, PACK)
            expected += own.scores.at[e] * own.d_p.at[e];
    }
    float inverse_sum = 1 / team_sum(softmax.own_sum, TEAM), scale = rsqrtf((float)head_width(in));
    expected = team_sum(expected, TEAM) * inverse_sum;

    for (int first_key = 0; first_key < h.length; first_key += TILE) {
        scored_pack own = meet_keys(h, t, first_key);
        pack p, g;
        EACH (e, PACK) {
            p.at[e] = __expf(own.scores.at[e] - softmax.top) * inverse_sum;
            g.at[e] = p.at[e] * (own.d_p.at[e] - expected) * scale;
        }
        int key = first_key + own_col(), left = query < h.length ? h.length - key : 0;
        store_pack(square_of(h, weights).at(query, key), left, h.dropped(p, query, key));
        store_pack(square_of(h, slopes).at(query, key), left, g);
    }
}

/* ---- The products ---- */

template <class T> struct product_tiles {
    const tg_attention &in;
    tile_space space = {};
    tile<T> left = space.take<T>(TILE, TILE);
    tile<T> right = space.take<T>(TILE, padded_width(in));
    tile<float> sums = space.take<float>(TILE, padded_width(in));
    tile<float> other_sums = space.take<float>(TILE, padded_width(in));

    /* to += left right, once those have been staged. They may be staged again straight after. */
    template <unsigned FLAGS = 0> __device__ void add_product(tile<float> to) const {
        __syncthreads();
        multiply<FLAGS | TG_ACCUMULATE>(to, left, right);
        __syncthreads();
    }
};

template <class T>
static __global__ void find_d_keys_and_values(tg_attention in, tg_matrix d_qkv, tg_matrix weights,
                                              tg_matrix slopes, tg_matrix d_out) {
    head<T> h(in, own_sequence(in));
    int first_key = own_first_token(in);
    if (first_key >= h.length)
        return;
    product_tiles<T> t{in};
    tile<float> d_keys = t.sums, d_values = t.other_sums;
    clear(d_keys);
    clear(d_values);
    for (int first_query = 0; first_query < h.length; first_query += TILE) {
        stage(t.left, square_of(h, slopes), first_query, first_key);
        stage(t.right, h.of(in.qkv, QUERIES), first_query, 0, h.bias(TG_CONTENT_BIAS));
        t.template add_product<TG_TRANSPOSE_A>(d_keys);
        stage(t.left, square_of(h, weights), first_query, first_key);
        stage(t.right, h.of(d_out), first_query);
        t.template add_product<TG_TRANSPOSE_A>(d_values);
    }
    unstage(h.of(d_qkv, KEYS), first_key, d_keys);
    unstage(h.of(d_qkv, VALUES), first_key, d_values);
}

/* A square of G'. */
template <class T>
INLINE void stage_by_distance(tile<T> to, const head<T> &h, tg_matrix slopes, int first_query,
                              int first_distance) {
    for_each_place(to, 1, [&](int row, int col) {
        int query = first_query + row, key = first_distance + col - h.distance(query, 0);
        bool inside = query < h.length && key >= 0 && key < h.length;
        *to.at(row, col) = inside ? *square_of(h, slopes).at(query, key) : T(0.0F);
    });
}

/* XLNet's share of d_queries, added to the content's in t.sums. Each bias is added to the queries
 * in one term, so its gradient is that term's, summed over them; `d_biases` gets this block's. */
template <class T>
INLINE void add_relative_terms(const head<T> &h, const product_tiles<T> &t, tg_matrix slopes,
                               int first_query, float *d_biases) {
    clear(t.other_sums);
    int last = h.length - 1, width = head_width(h.in);
    for (int first = h.distance(first_query + TILE - 1, 0); first <= h.distance(first_query, last);
         first += TILE) {
        stage_by_distance(t.left, h, slopes, first_query, first);
        stage(t.right, h.positions(), first);
        t.add_product(t.other_sums);
    }
    stage(t.left, square_of(h, slopes), first_query, last);
    stage(t.right, h.of(h.in.qkv, QUERIES), first_query, 0, h.bias(TG_SEGMENT_BIAS));
    __syncthreads();
    for (int col = (int)threadIdx.x; col < width; col += TILE_THREADS) {
        float totals[TG_BIAS_ROWS] = {}, gap = h.segment_gap(col);
        EACH (row, TILE) {
            float slope = h.segment_sign(first_query + row) * (float)*t.left.at(row, 0);
            totals[TG_CONTENT_BIAS] += *t.sums.at(row, col);
            totals[TG_POSITION_BIAS] += *t.other_sums.at(row, col);
            totals[TG_SEGMENT_BIAS] += slope * gap;
            totals[TG_OTHER_SEGMENT] += slope * (float)*t.right.at(row, col);
            *t.sums.at(row, col) += *t.other_sums.at(row, col) + slope * gap;
        }
        totals[TG_SAME_SEGMENT] = -totals[TG_OTHER_SEGMENT];
        EACH (bias, TG_BIAS_ROWS)
            d_biases[(bias * h.in.heads + blockIdx.y) * width + col] = totals[bias];
    }
    __syncthreads();
}

/* `bias_partials` has a row for each blockIdx.x. */
template <class T>
static __global__ void find_d_queries(tg_attention in, tg_matrix d_qkv, tg_matrix bias_partials,
                                      tg_matrix slopes) {
    head<T> h(in, own_sequence(in));
    int first_query = own_first_token(in);
    if (first_query >= h.length)
        return;
    product_tiles<T> t{in};
    clear(t.sums);
    for (int first_key = 0; first_key < h.length; first_key += TILE) {
        stage(t.left, square_of(h, slopes), first_query, first_key);
        stage(t.right, h.of(in.qkv, KEYS), first_key);
        t.add_product(t.sums);
    }
    if (in.biases)
        add_relative_terms(h, t, slopes, first_query,
                           (float *)bias_partials.data + blockIdx.x * bias_partials.cols);
    unstage(h.of(d_qkv, QUERIES), first_query, t.sums);
}

/* A block takes TILE distances and one group of sequences. `partials` has a row for each group. */
template <class T>
static __global__ void find_d_positions(tg_attention in, tg_matrix partials, tg_matrix slopes) {
    size_t group = blockIdx.x % partials.rows;
    int first = (int)(blockIdx.x / partials.rows) * TILE, width = head_width(in);
    product_tiles<T> t{in};
    clear(t.sums);
    __syncthreads();
    for (size_t sequence = group; sequence < in.sequences; sequence += partials.rows) {
        head<T> h(in, sequence);
        for (int first_query = 0; first_query < h.length; first_query += TILE) {
            if (h.distance(first_query + TILE - 1, 0) >= first + TILE ||
                h.distance(first_query, h.length - 1) < first)
                continue;
            stage_by_distance(t.left, h, slopes, first_query, first);
            stage(t.right, h.of(in.qkv, QUERIES), first_query, 0, h.bias(TG_POSITION_BIAS));
            t.template add_product<TG_TRANSPOSE_A>(t.sums);
        }
    }
    float *own = (float *)partials.data + group * partials.cols + blockIdx.y * width;
    unstage(view<float>{own, in.positions.cols, (int)in.positions.rows, width}, first, t.sums);
}

template <class T>
static void run_backward(tg_device *device, tg_matrix d_qkv, tg_matrix d_positions, float *d_biases,
                         tg_matrix d_out, const tg_attention &in) {
    tg_matrix weights = {nullptr, in.heads * in.tokens, TG_ROUND_UP(in.longest, PACK), d_out.type};
    tg_matrix slopes = weights;
    tg_matrix bias_partials = {nullptr, in.sequences * tiles_in(in.longest),
                               in.biases ? TG_BIAS_ROWS * d_out.cols : 0, TG_F32};
    tg_matrix position_partials = {nullptr, TG_MIN(in.sequences, (size_t)MOST_GROUPS),
                                   tg_matrix_count(d_positions), TG_F32};
    if (!tg_gpu_share_scratch(device, {&weights, &slopes, &bias_partials, &position_partials}))
        return;
    zero_filler(device, d_qkv, in);
    device->kernels.zero(device, bias_partials.data, tg_matrix_bytes(bias_partials));
    launch_over_tokens<slope_tiles<T>>(device, find_slopes<T>, in, weights, slopes, d_out);
    launch_over_tokens<product_tiles<T>>(device, find_d_keys_and_values<T>, in, d_qkv, weights,
                                         slopes, d_out);
    launch_over_tokens<product_tiles<T>>(device, find_d_queries<T>, in, d_qkv, bias_partials,
                                         slopes);
    if (!in.biases)
        return;
    launch_tiled<product_tiles<T>>(device, tiles_in(d_positions.rows) * position_partials.rows,
                                   find_d_positions<T>, in, position_partials, slopes);
    tg_matrix flat = {d_positions.data, 1, position_partials.cols, d_positions.type};
    tg_gpu_sum_columns(device, flat, position_partials, {}, false);
    tg_gpu_sum_columns(device, float_row(d_biases, bias_partials.cols), bias_partials, {}, true);
}

static void attend_backward(tg_device *device, tg_matrix d_qkv, tg_matrix d_positions,
                            float *d_biases, tg_matrix d_out, const tg_attention *in) {
    auto run = d_out.type == TG_BF16 ? run_backward<bf16> : run_backward<float>;
    run(device, d_qkv, d_positions, d_biases, d_out, *in);
}

void tg_gpu_install_attention_backward(tg_kernels *kernels) {
    kernels->attend_backward = attend_backward;
}
