/* Losses end the tape: each gives its inputs their gradients at once. */
#include <assert.h>

#include "nn/node.h"
#include "nn/ops.h"

static tg_loss open_loss(tg_tape *tape, float weight, bool independent) {
    tg_step_sums *sums = tg_tape_sums(tape);
    return (tg_loss){sums ? &sums->loss : NULL, weight, independent};
}

void tg_cross_entropy(tg_tape *tape, tg_tensor *p, tg_tensor *target, float weight,
                      bool independent) {
    assert(p->value.type == TG_F32 && target->value.type == TG_F32);
    tg_loss loss = open_loss(tape, weight, independent);
    tg_matrix d_p = tg_new_gradient(tape, p->value);
    TG_RUN(tape, cross_entropy, loss, d_p, p->value, target->value);
    tg_give_gradient(tape, p, d_p);
}

void tg_jensen_shannon(tg_tape *tape, tg_tensor *p, tg_tensor *q, float weight, bool independent) {
    assert(p->value.type == TG_F32 && q->value.type == TG_F32);
    tg_loss loss = open_loss(tape, weight, independent);
    tg_matrix d_p = tg_new_gradient(tape, p->value), d_q = tg_new_gradient(tape, q->value);
    TG_RUN(tape, jensen_shannon, loss, d_p, d_q, p->value, q->value);
    tg_give_gradient(tape, p, d_p);
    tg_give_gradient(tape, q, d_q);
}
