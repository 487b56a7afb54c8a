/* Attention's forward pass, in one kernel that keeps the probabilities on the chip. */
#include "kernel/cuda/attention.cuh"

template <class T> struct forward_tiles {
    const tg_attention &in;
    tile_space space = {};
    scorer<T> scoring = {in, space};
    tile<T> values = space.take<T>(TILE, padded_width(in));
    tile<T> weights = space.take<T>(TILE, TILE);
    tile<float> sums = space.take<float>(TILE, padded_width(in));
};

/* The team's own row. */
INLINE void scale_row(tile<float> x, float factor) {
    for (int col = own_col(); col < x.cols; col += TILE) {
        pack values = load_pack(x.at(own_row(), col), PACK);
        for (float &value : values.at)
            value *= factor;
        store_pack(x.at(own_row(), col), PACK, values);
    }
}

template <class T> static __global__ void attend_tiles(tg_attention in, tg_matrix out) {
    head<T> h(in, own_sequence(in));
    int first_query = own_first_token(in);
    if (first_query >= h.length)
        return;
    forward_tiles<T> t{in};
    running_softmax softmax;
    t.scoring.stage_queries(h, first_query);
    clear(t.sums);
    for (int first_key = 0; first_key < h.length; first_key += TILE) {
        t.scoring.stage_keys(h, first_key);
        stage(t.values, h.of(in.qkv, VALUES), first_key);
        __syncthreads();
        t.scoring.score(h);
        __syncthreads();
        pack weights = t.scoring.own_scores(h, first_key);
        scale_row(t.sums, softmax.absorb(weights));
        store_pack(t.weights.at(own_row(), own_col()), PACK,
                   h.dropped(weights, first_query + own_row(), first_key + own_col()));
        __syncthreads();
        multiply<TG_ACCUMULATE>(t.sums, t.weights, t.values);
        __syncthreads();
    }
    scale_row(t.sums, 1 / team_sum(softmax.own_sum, TEAM));
    __syncthreads();
    unstage(h.of(out), first_query, t.sums);
}

static void attend(tg_device *device, tg_matrix out, const tg_attention *in) {
    zero_filler(device, out, *in);
    if (out.type == TG_BF16)
        launch_over_tokens<forward_tiles<bf16>>(device, attend_tiles<bf16>, *in, out);
    else
        launch_over_tokens<forward_tiles<float>>(device, attend_tiles<float>, *in, out);
}

void tg_gpu_install_attention(tg_kernels *kernels) {
    kernels->attend = attend;
}
