/* GTPM's classifier: ReLU layers of width 64, 128, 256 and 512, then one score for each class. */
#pragma once

#include "model/layers.h"

enum { TG_MLP_HIDDEN_LAYERS = 4 };

typedef struct {
    tg_dense hidden[TG_MLP_HIDDEN_LAYERS], output;
} tg_mlp;

/* `group` may be NULL in a frozen set. */
tg_mlp tg_mlp_declare(tg_parameters *set, const tg_group *group, size_t inputs, size_t classes);

/* x is [texts, inputs]. Dropout follows each hidden layer. */
tg_tensor *tg_mlp_logits(tg_tape *tape, const tg_mlp *mlp, tg_tensor *x, float dropout);
