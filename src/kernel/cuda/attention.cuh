/* What attention's forward and backward passes share: finding a block's work, and its scores.
 *
 * A block takes TILE tokens of one head of one sequence, and meets the others TILE at a time. Heads
 * are padded with zeros to whole fragments, so any width runs on tensor cores. */
#pragma once

#include "kernel/cuda/tiles.cuh"

/* In a square of scores, a team of threads has a query's row, and each of them one pack of keys. */
enum { TILE = 32, TEAM = TILE / PACK };
static_assert(TILE * TEAM == TILE_THREADS, "each thread has one pack of a square");

enum { QUERIES, KEYS, VALUES };

TG_SHARED int head_width(const tg_attention &in) {
    return (int)(in.qkv.cols / 3 / in.heads);
}

TG_SHARED int padded_width(const tg_attention &in) {
    return TG_ROUND_UP(head_width(in), FRAGMENT);
}

TG_SHARED size_t tiles_in(size_t count) {
    return TG_CEIL_DIV(count, TILE);
}

/* Head blockIdx.y of one sequence. */
template <class T> struct head {
    const tg_attention &in;
    size_t first; /* its first row */
    int length;

    __device__ head(const tg_attention &attention, size_t sequence)
        : in(attention), first(in.start[sequence]), length((int)(in.start[sequence + 1] - first)) {
    }
    /* Its part of a matrix with a row for each token; `part` chooses among those side by side. */
    __device__ view<T> of(tg_matrix x, size_t part = 0) const {
        size_t col = (part * in.heads + blockIdx.y) * head_width(in);
        return {(T *)x.data + first * x.cols + col, x.cols, length, head_width(in)};
    }
    __device__ view<T> positions() const {
        return {(T *)in.positions.data + blockIdx.y * head_width(in), in.positions.cols,
                (int)in.positions.rows, head_width(in)};
    }
    /* NULL except for XLNet. */
    __device__ const float *bias(size_t row) const {
        return in.biases ? in.biases + (row * in.heads + blockIdx.y) * head_width(in) : nullptr;
    }
    /* The row of `positions` that a query and a key use. */
    __device__ int distance(int query, int key) const {
        return (int)in.positions.rows / 2 - 1 - query + key;
    }
    /* Softmax ignores a term that is the same along a row. Take it out of the segment term, and
     * what is left is (q + segment) . (other - same) at the last key alone, with this sign. */
    __device__ float segment_sign(int query) const {
        return query == length - 1 ? -1.0F : 1.0F;
    }
    __device__ float segment_gap(int col) const {
        return bias(TG_OTHER_SEGMENT)[col] - bias(TG_SAME_SEGMENT)[col];
    }
    __device__ pack dropped(const pack &x, int query, int key) const {
        return drop(x, in.dropout, ((first + query) * in.heads + blockIdx.y) * in.longest + key);
    }
};

/* In a grid from launch_over_tokens. Sequences shorter than the longest leave some blocks idle. */
INLINE size_t own_sequence(const tg_attention &in) {
    return blockIdx.x / tiles_in(in.longest);
}

INLINE int own_first_token(const tg_attention &in) {
    return (int)(blockIdx.x % tiles_in(in.longest)) * TILE;
}

/* This thread's place in a square of scores. */
INLINE int own_row() {
    return (int)threadIdx.x / TEAM;
}

INLINE int own_col() {
    return (int)threadIdx.x % TEAM * PACK;
}

/* Scores a tile of queries against one tile of keys after another. */
template <class T> struct scorer {
    tile<T> queries, keys, position_queries = {}, distances = {};
    tile<float> scores, by_distance = {};
    int first_query = 0;
    float segment_term = 0; /* of this thread's query */

    __host__ __device__ scorer(const tg_attention &in, tile_space &space)
        : queries(space.take<T>(TILE, padded_width(in))),
          keys(space.take<T>(TILE, padded_width(in))), scores(space.take<float>(TILE, TILE)) {
        if (!in.biases)
            return;
        position_queries = space.take<T>(TILE, padded_width(in));
        distances = space.take<T>(2 * TILE, padded_width(in));
        by_distance = space.take<float>(TILE, 2 * TILE);
    }

    __device__ void stage_queries(const head<T> &h, int first) {
        view<T> all = h.of(h.in.qkv, QUERIES);
        first_query = first;
        stage(queries, all, first, 0, h.bias(TG_CONTENT_BIAS));
        if (!h.in.biases)
            return;
        stage(position_queries, all, first, 0, h.bias(TG_POSITION_BIAS));
        int query = first + own_row();
        float sum = 0;
        for (int col = (int)threadIdx.x % TEAM; query < h.length && col < all.cols; col += TEAM)
            sum += ((float)*all.at(query, col) + h.bias(TG_SEGMENT_BIAS)[col]) * h.segment_gap(col);
        segment_term = h.segment_sign(query) * team_sum(sum, TEAM);
    }

    /* A square spans 2 TILE - 1 distances, from its last query and first key on. */
    __device__ void stage_keys(const head<T> &h, int first_key) const {
        stage(keys, h.of(h.in.qkv, KEYS), first_key);
        if (h.in.biases)
            stage(distances, h.positions(), h.distance(first_query + TILE - 1, first_key));
    }

    __device__ void score(const head<T> &h) const {
        multiply<TG_TRANSPOSE_B>(scores, queries, keys);
        if (h.in.biases)
            multiply<TG_TRANSPOSE_B>(by_distance, position_queries, distances);
    }

    /* This thread's scaled scores; minus infinity past the last key. */
    __device__ pack own_scores(const head<T> &h, int first_key) const {
        pack own = load_pack(scores.at(own_row(), own_col()), PACK);
        float scale = rsqrtf((float)head_width(h.in));
        int query = first_query + own_row();
        EACH (e, PACK) {
            int key = first_key + own_col() + e;
            if (h.in.biases)
                own.at[e] += *by_distance.at(own_row(), TILE - 1 - own_row() + own_col() + e) +
                             (key == h.length - 1 ? segment_term : 0);
            own.at[e] = key < h.length ? own.at[e] * scale : -INFINITY;
            if (h.in.offsets.data && key < h.length && query < h.length)
                own.at[e] += TG_OFFSETS(h.in, blockIdx.y, query)[key];
        }
        return own;
    }
};

/* A softmax over scores that arrive a square at a time. */
struct running_softmax {
    float top = -INFINITY; /* the team's largest score so far */
    float own_sum = 0;     /* of exp(score - top), over this thread's keys */

    /* Turns scores into exp(score - top). Returns the factor that brings earlier ones in line. */
    __device__ float absorb(pack &scores) {
        float earlier = top;
        for (float score : scores.at)
            top = fmaxf(top, score);
        top = team_largest(top, TEAM);
        float factor = __expf(earlier - top);
        own_sum *= factor;
        for (float &score : scores.at)
            own_sum += score = __expf(score - top);
        return factor;
    }
};

/* Runs a kernel whose shared memory is a `Tiles`, over `blocks` for each head. */
template <class Tiles, class Kernel, class... Arguments>
static void launch_tiled(tg_device *device, size_t blocks, Kernel kernel, const tg_attention &in,
                         Arguments... arguments) {
    size_t bytes = Tiles{in}.space.bytes;
    if (bytes > gpu_of(device)->most_shared_bytes)
        tg_device_fail(device, TG_ERROR_UNSUPPORTED,
                       "attention heads of width %d are too wide for this GPU; use --device cpu",
                       head_width(in));
    launch(device, {blocks, in.heads, TILE_THREADS, bytes}, kernel, in, arguments...);
}

template <class Tiles, class Kernel, class... Arguments>
static void launch_over_tokens(tg_device *device, Kernel kernel, const tg_attention &in,
                               Arguments... arguments) {
    launch_tiled<Tiles>(device, in.sequences * tiles_in(in.longest), kernel, in, arguments...);
}

static inline void zero_filler(tg_device *device, tg_matrix x, const tg_attention &in) {
    tg_matrix filler = tg_matrix_rows(x, in.tokens, x.rows - in.tokens);
    device->kernels.zero(device, filler.data, tg_matrix_bytes(filler));
}
