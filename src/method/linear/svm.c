#include "method/linear/svm.h"

#include <math.h>

#include "base/memory.h"

enum { MOST_CHUNKS = 64, TEXTS_PER_CHUNK = 2048, NEWTON_STEPS = 2 };

/* Converged when the gradient before a step was this short beside the weights. The objective curves
 * far more than |w|^2 / 2 where it matters, and going on does not help held-out accuracy. */
static const float tolerance = 0.7F;
static const float negligible = 1e-12F;

typedef struct {
    tg_lanes first, second;
} sums;

/* Works on texts [begin, end) with one number per lane, and adds to two sums per lane. */
typedef void pass(tg_svm *svm, size_t begin, size_t end, const tg_lanes *given, sums *out);

/* The chunks depend on the texts alone and are added in order, whatever the thread count. */
static sums run_pass(tg_svm *svm, pass *work, const tg_lanes *given) {
    size_t texts = svm->design->terms.rows;
    size_t chunks = TG_MIN(TG_CEIL_DIV(texts, TEXTS_PER_CHUNK), (size_t)MOST_CHUNKS);
    sums partial[MOST_CHUNKS];
#pragma omp parallel for num_threads(svm->threads) if (chunks > 2)
    for (size_t c = 0; c < chunks; c++)
        work(svm, texts * c / chunks, texts * (c + 1) / chunks, given, &partial[c]);
    sums total = {0};
    for (size_t c = 0; c < chunks; c++)
        for (int l = 0; l < TG_LANES; l++) {
            total.first.lane[l] += partial[c].first.lane[l];
            total.second.lane[l] += partial[c].second.lane[l];
        }
    return total;
}

/* The loss's second derivative at this score: 2 cost inside the margin, else 0. Its first
 * derivative is this times (score - y). */
static inline float curvature(float target, float score) {
    return 2 * fabsf(target) * (float)(copysignf(1, target) * score < 1);
}

/* Moves by `step` along the direction, and takes the gradient there. Sums |w|^2, and the product
 * of the new gradient with the old. */
TG_VECTORIZED static void advance(tg_svm *svm, size_t begin, size_t end, const tg_lanes *step,
                                  sums *out) {
    sums sum = {0};
    for (size_t i = begin; i < end; i++)
#pragma omp simd
        for (int l = 0; l < TG_LANES; l++) {
            float target = svm->target[i].lane[l];
            float alpha = svm->alpha[i].lane[l] + step->lane[l] * svm->direction[i].lane[l];
            float score = svm->scores[i].lane[l] + step->lane[l] * svm->k_direction[i].lane[l];
            float gradient = alpha + curvature(target, score) * (score - copysignf(1, target));
            svm->alpha[i].lane[l] = alpha;
            svm->scores[i].lane[l] = score;
            svm->gradient[i].lane[l] = gradient;
            sum.first.lane[l] += alpha * score;
            sum.second.lane[l] += gradient * svm->k_gradient[i].lane[l];
        }
    *out = sum;
}

/* Sums the gradient's squared length. */
TG_VECTORIZED static void measure(tg_svm *svm, size_t begin, size_t end, const tg_lanes *unused,
                                  sums *out) {
    (void)unused;
    sums sum = {0};
    for (size_t i = begin; i < end; i++)
#pragma omp simd
        for (int l = 0; l < TG_LANES; l++)
            sum.first.lane[l] += svm->gradient[i].lane[l] * svm->k_gradient[i].lane[l];
    *out = sum;
}

/* Keeps `momentum` of the old direction, and turns downhill. */
TG_VECTORIZED static void turn(tg_svm *svm, size_t begin, size_t end, const tg_lanes *momentum,
                               sums *out) {
    for (size_t i = begin; i < end; i++)
#pragma omp simd
        for (int l = 0; l < TG_LANES; l++) {
            svm->direction[i].lane[l] =
                momentum->lane[l] * svm->direction[i].lane[l] - svm->gradient[i].lane[l];
            svm->k_direction[i].lane[l] =
                momentum->lane[l] * svm->k_direction[i].lane[l] - svm->k_gradient[i].lane[l];
        }
    *out = (sums){0};
}

/* Sums the objective's first and second derivatives at `step` along the direction. */
TG_VECTORIZED static void probe(tg_svm *svm, size_t begin, size_t end, const tg_lanes *step,
                                sums *out) {
    sums sum = {0};
    for (size_t i = begin; i < end; i++)
#pragma omp simd
        for (int l = 0; l < TG_LANES; l++) {
            float target = svm->target[i].lane[l];
            float direction = svm->direction[i].lane[l];
            float change = svm->k_direction[i].lane[l];
            float score = svm->scores[i].lane[l] + step->lane[l] * change;
            float bend = curvature(target, score) * change;
            sum.first.lane[l] += direction * score + bend * (score - copysignf(1, target));
            sum.second.lane[l] += (direction + bend) * change;
        }
    *out = sum;
}

static tg_lanes search_line(tg_svm *svm) {
    tg_lanes step = {0};
    for (int n = 0; n < NEWTON_STEPS; n++) {
        sums slope = run_pass(svm, probe, &step);
        for (int l = 0; l < TG_LANES; l++)
            if (slope.second.lane[l] > negligible)
                step.lane[l] -= slope.first.lane[l] / slope.second.lane[l];
    }
    return step;
}

void tg_svm_reset(tg_svm *svm) {
    size_t bytes = svm->design->terms.rows * sizeof(tg_lanes);
    memset(svm->alpha, 0, bytes);
    memset(svm->scores, 0, bytes);
    svm->steepness = (tg_lanes){0};
    run_pass(svm, advance, &(tg_lanes){0});
}

bool tg_svm_step(tg_svm *svm) {
    tg_design_weights(svm->design, svm->gradient, svm->gain, svm->weights, svm->threads);
    tg_lanes_multiply(&svm->design->terms, svm->weights.terms, NULL, svm->k_gradient, svm->threads);
    tg_lanes steepness = run_pass(svm, measure, NULL).first;
    tg_lanes momentum; /* Polak and Ribiere's */
    for (int l = 0; l < TG_LANES; l++) {
        float before = svm->steepness.lane[l];
        float fresh = steepness.lane[l] - svm->overlap.lane[l];
        momentum.lane[l] = before > negligible && fresh > 0 ? fresh / before : 0;
    }
    run_pass(svm, turn, &momentum);
    tg_lanes step = search_line(svm);
    sums reached = run_pass(svm, advance, &step);
    svm->steepness = steepness;
    svm->overlap = reached.second;
    float excess = 0;
    for (int l = 0; l < TG_LANES; l++)
        excess += steepness.lane[l] - tolerance * tolerance * reached.first.lane[l];
    return excess > 0;
}

tg_status tg_svm_new(const tg_design *design, int threads, tg_svm *out, tg_error *error) {
    size_t texts = design->terms.rows;
    tg_svm svm = {design, threads};
    tg_lanes **by_text[] = {&svm.target,     &svm.alpha,     &svm.scores,     &svm.gradient,
                            &svm.k_gradient, &svm.direction, &svm.k_direction};
    size_t total = TG_COUNT(by_text) * texts + design->terms.cols + design->parts.cols;
    tg_lanes *next;
    TG_CHECK(tg_lanes_new(total + TG_CEIL_DIV(design->features, TG_LANES), &next, error));
    for (size_t v = 0; v < TG_COUNT(by_text); v++, next += texts)
        *by_text[v] = next;
    svm.weights.terms = next;
    svm.weights.parts = svm.weights.terms + design->terms.cols;
    svm.gain = (float *)(svm.weights.parts + design->parts.cols);
    *out = svm;
    return TG_OK;
}

void tg_svm_free(tg_svm *svm) {
    free(svm->target); /* the start of the one allocation */
    *svm = (tg_svm){0};
}
