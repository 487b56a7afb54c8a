#include "model/mlp.h"

static const struct {
    const char *name;
    size_t width;
} layers[TG_MLP_HIDDEN_LAYERS] = {{"mlp.0", 64}, {"mlp.1", 128}, {"mlp.2", 256}, {"mlp.3", 512}};

tg_mlp tg_mlp_declare(tg_parameters *set, const tg_group *group, size_t inputs, size_t classes) {
    tg_mlp mlp;
    for (size_t l = 0; l < TG_MLP_HIDDEN_LAYERS; l++) {
        mlp.hidden[l] = tg_declare_dense(set, group, layers[l].name, inputs, layers[l].width, true);
        inputs = layers[l].width;
    }
    mlp.output = tg_declare_dense(set, group, "mlp.output", inputs, classes, true);
    return mlp;
}

tg_tensor *tg_mlp_logits(tg_tape *tape, const tg_mlp *mlp, tg_tensor *x, float dropout) {
    for (size_t l = 0; l < TG_MLP_HIDDEN_LAYERS; l++)
        x = tg_activate(tape, tg_apply(tape, mlp->hidden[l], x), TG_RELU, dropout);
    return tg_logits(tape, x, mlp->output.weight, mlp->output.bias);
}
