/* The losses of one cell, for every back end. */
#pragma once

#include <math.h>

#include "kernel/kernel.h"

/* Keeps log p and 1 / p finite when a softmax underflows. */
#define TG_TINY_PROBABILITY 1e-30

/* A term of a loss, and its slopes in p and q. */
typedef struct {
    double value, d_p, d_q;
} tg_loss_term;

TG_SHARED tg_loss_term tg_cross_entropy_term(double p, double wanted, bool independent) {
    tg_loss_term term = {0};
    if (wanted > 0) {
        term.value -= wanted * log(p + TG_TINY_PROBABILITY);
        term.d_p -= wanted / (p + TG_TINY_PROBABILITY);
    }
    if (independent && wanted < 1) {
        term.value -= (1 - wanted) * log(1 - p + TG_TINY_PROBABILITY);
        term.d_p += (1 - wanted) / (1 - p + TG_TINY_PROBABILITY);
    }
    return term;
}

/* One outcome's share. With m = (p + q) / 2, its slopes are log(p / m) / 2 and log(q / m) / 2. */
TG_SHARED tg_loss_term tg_outcome_divergence(double p, double q) {
    double mean = (p + q) / 2 + TG_TINY_PROBABILITY;
    double d_p = log((p + TG_TINY_PROBABILITY) / mean) / 2;
    double d_q = log((q + TG_TINY_PROBABILITY) / mean) / 2;
    return (tg_loss_term){p * d_p + q * d_q, d_p, d_q};
}

TG_SHARED tg_loss_term tg_jensen_shannon_term(double p, double q, bool independent) {
    tg_loss_term yes = tg_outcome_divergence(p, q), no = {0};
    if (independent)
        no = tg_outcome_divergence(1 - p, 1 - q);
    return (tg_loss_term){yes.value + no.value, yes.d_p - no.d_p, yes.d_q - no.d_q};
}
