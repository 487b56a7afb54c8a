/* The neural methods: one family, and its presets. */
#include "method/neural/fit.h"
#include "method/neural/predictor.h"

static tg_status open_model(const tg_archive *archive, const tg_opening *opening, void **state,
                            tg_error *error) {
    tg_predictor *predictor;
    TG_CHECK(tg_predictor_open(archive, archive, opening, &predictor, error));
    *state = predictor;
    return TG_OK;
}

static const tg_family neural = {.fit = tg_neural_fit,
                                 .open = open_model,
                                 .score = tg_predictor_score,
                                 .close = tg_predictor_close,
                                 .embedder = tg_predictor_embedder,
                                 .has_encoder = tg_predictor_has_encoder,
                                 .any_device = true,
                                 .resumes = true,
                                 .may_lose_to_fast = true};

/* TextGCN needs its patience: on uneven classes its accuracy dips for dozens of early epochs. */
#define PLAIN_GCN "graph=gcn graph_width=200 graph_dropout=0.5 graph_norm=false word_rate=0 "

/* How both papers' code trains. */
#define PAPER_RUN \
    "graph_step=whole branch_loss=0 pooling=class max_tokens=128 max_windows=1 batch_size=64 " \
    "epochs=50 patience=0 probe_epochs=0 schedule=constant warmup=0 clip=0 weight_decay=0 "

const tg_method tg_neural_methods[] = {
    {"xlgnet", &neural, "",
     PAPER_RUN "mix_share=1 encoder_rate=7e-6 head_rate=7e-6 graph_rate=7e-4 graph_width=200 "
               "graph_dropout=0.5 graph_l2=0.01 graph_norm=false word_rate=0"},
    {"encoder", &neural, "graph=none mix_share=0"},
    {"bertgcn", &neural, PLAIN_GCN "mix_share=0 lambda=0.7 branch_loss=0",
     PAPER_RUN "encoder_rate=1e-5 head_rate=1e-5"},
    {"textgcn", &neural,
     PLAIN_GCN "encoder=none graph_rate=0.02 batch_size=0 epochs=200 patience=50 "
               "schedule=constant warmup=0 clip=0"},
    {0},
};
