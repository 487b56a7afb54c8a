/* The passes here treat [texts, width] as rows of TG_MOST_LANES numbers, whatever the width: a row
 * then holds several texts, and the last is padded with texts that have no target. */
#include "method/linear/svm.h"

#include <math.h>

#include "base/memory.h"

enum { MOST_CHUNKS = 64, ROWS_PER_CHUNK = 256, NEWTON_STEPS = 2 };

/* Converged when the gradient before a step was this short beside the weights. The objective curves
 * far more than |w|^2 / 2 where it matters, and going on does not help held-out accuracy. */
static const float tolerance = 0.7F;
/* A lane stops at this, while the others go on: it would only follow the errors of rounding. */
static const float settled = 1e-3F;
static const float negligible = 1e-12F;

typedef struct {
    tg_per_lane first, second;
} sums;

/* Works on the numbers [begin, end) with one given for each lane, and gives two sums per lane. */
typedef sums pass(const tg_svm *svm, size_t begin, size_t end, tg_per_lane given);

static size_t row_count(const tg_svm *svm) {
    return TG_CEIL_DIV(svm->design->texts * svm->width, TG_MOST_LANES);
}

/* The chunks depend on the texts alone and are added in order, whatever the thread count. */
static sums run_pass(const tg_svm *svm, pass *work, tg_per_lane given) {
    size_t rows = row_count(svm);
    size_t chunks = TG_MIN(TG_CEIL_DIV(rows, ROWS_PER_CHUNK), (size_t)MOST_CHUNKS);
    sums partial[MOST_CHUNKS];
#pragma omp parallel for num_threads(svm->threads) if (chunks > 8)
    for (size_t c = 0; c < chunks; c++)
        partial[c] = work(svm, rows * c / chunks * TG_MOST_LANES,
                          rows * (c + 1) / chunks * TG_MOST_LANES, given);
    sums total = {0};
    for (size_t c = 0; c < chunks; c++)
        for (size_t l = 0; l < TG_MOST_LANES; l++) {
            total.first.lane[l & (svm->width - 1)] += partial[c].first.lane[l];
            total.second.lane[l & (svm->width - 1)] += partial[c].second.lane[l];
        }
    for (size_t l = svm->width; l < TG_MOST_LANES; l++) {
        total.first.lane[l] = total.first.lane[l - svm->width];
        total.second.lane[l] = total.second.lane[l - svm->width];
    }
    return total;
}

/* The loss's second derivative at this score: 2 cost inside the margin, else 0. Its first
 * derivative is this times (score - y). */
static inline float curvature(float target, float score) {
    return 2 * fabsf(target) * (float)(copysignf(1, target) * score < 1);
}

/* Moves by `step` along the direction, and takes the gradient there. Sums |w|^2, and the
 * product of the new gradient with the old. */
TG_VECTORIZED static sums advance(const tg_svm *svm, size_t begin, size_t end, tg_per_lane step) {
    sums sum = {0};
    for (size_t row = begin; row < end; row += TG_MOST_LANES) {
#pragma omp simd
        for (size_t l = 0; l < TG_MOST_LANES; l++) {
            size_t i = row + l;
            float alpha = svm->alpha[i] += step.lane[l] * svm->direction[i];
            float score = svm->scores[i] += step.lane[l] * svm->k_direction[i];
            float target = svm->target[i];
            float gradient = alpha + curvature(target, score) * (score - copysignf(1, target));
            /* Rounded as the product will see it, so that the scores keep in step with alpha. */
            svm->gradient[i] = gradient =
                tg_float_of((tg_bits_of(gradient) + 0x8000) & 0xffff0000U);
            sum.first.lane[l] += alpha * score;
            sum.second.lane[l] += gradient * svm->k_gradient[i];
        }
    }
#pragma omp simd
    for (size_t i = begin; i < end; i++)
        svm->by_text.numbers[i] = (uint16_t)(tg_bits_of(svm->gradient[i]) >> 16);
    return sum;
}

/* Completes K x the gradient with the lone pairs, and sums the gradient's squared length. */
TG_VECTORIZED static sums measure(const tg_svm *svm, size_t begin, size_t end, tg_per_lane lone) {
    sums sum = {0};
    int shift = __builtin_ctzll(svm->width);
    for (size_t row = begin; row < end; row += TG_MOST_LANES) {
        const float *own = svm->gains.lone + (row >> shift);
#pragma omp simd
        for (int l = 0; l < TG_MOST_LANES; l++)
            lone.lane[l] = own[l >> shift];
#pragma omp simd
        for (size_t l = 0; l < TG_MOST_LANES; l++) {
            size_t i = row + l;
            float gradient = svm->gradient[i];
            svm->k_gradient[i] = tg_from_bf16(svm->by_text.numbers[i]) + lone.lane[l] * gradient;
            sum.first.lane[l] += gradient * svm->k_gradient[i];
        }
    }
    return sum;
}

/* Sums the objective's first and second derivatives at `step` along the direction. */
TG_VECTORIZED static sums probe(const tg_svm *svm, size_t begin, size_t end, tg_per_lane step) {
    sums sum = {0};
    for (size_t row = begin; row < end; row += TG_MOST_LANES)
#pragma omp simd
        for (size_t l = 0; l < TG_MOST_LANES; l++) {
            size_t i = row + l;
            float target = svm->target[i];
            float change = svm->k_direction[i];
            float score = svm->scores[i] + step.lane[l] * change;
            float bend = curvature(target, score) * change;
            sum.first.lane[l] += svm->direction[i] * score + bend * (score - copysignf(1, target));
            sum.second.lane[l] += (svm->direction[i] + bend) * change;
        }
    return sum;
}

/* Keeps `momentum` of the old direction, turns downhill, and probes where it stands. */
TG_VECTORIZED static sums turn(const tg_svm *svm, size_t begin, size_t end, tg_per_lane momentum) {
    for (size_t row = begin; row < end; row += TG_MOST_LANES)
#pragma omp simd
        for (size_t l = 0; l < TG_MOST_LANES; l++) {
            size_t i = row + l;
            svm->direction[i] = momentum.lane[l] * svm->direction[i] - svm->gradient[i];
            svm->k_direction[i] = momentum.lane[l] * svm->k_direction[i] - svm->k_gradient[i];
        }
    return probe(svm, begin, end, (tg_per_lane){0});
}

static tg_per_lane search_line(const tg_svm *svm, tg_per_lane momentum) {
    tg_per_lane step = {0};
    for (int n = 0; n < NEWTON_STEPS; n++) {
        sums slope = n ? run_pass(svm, probe, step) : run_pass(svm, turn, momentum);
        for (size_t l = 0; l < TG_MOST_LANES; l++)
            if (slope.second.lane[l] > negligible &&
                svm->steepness.lane[l] > settled * settled * svm->length.lane[l])
                step.lane[l] -= slope.first.lane[l] / slope.second.lane[l];
    }
    return step;
}

static sums start_over(const tg_svm *svm, size_t begin, size_t end, tg_per_lane zeros) {
    float *state[] = {svm->alpha, svm->scores, svm->k_gradient, svm->direction, svm->k_direction};
    for (size_t v = 0; v < TG_COUNT(state); v++)
        memset(state[v] + begin, 0, (end - begin) * sizeof(float));
    return advance(svm, begin, end, zeros);
}

void tg_svm_reset(tg_svm *svm) {
    svm->steepness = svm->length = (tg_per_lane){0};
    run_pass(svm, start_over, (tg_per_lane){0});
}

bool tg_svm_step(tg_svm *svm) {
    tg_multiply_shared(svm->design, svm->by_text, svm->gains.gain, svm->scratch, svm->threads);
    tg_per_lane steepness = run_pass(svm, measure, (tg_per_lane){0}).first;
    tg_per_lane momentum; /* Polak and Ribiere's */
    for (size_t l = 0; l < TG_MOST_LANES; l++) {
        float before = svm->steepness.lane[l];
        float fresh = steepness.lane[l] - svm->overlap.lane[l];
        momentum.lane[l] = before > negligible && fresh > 0 ? fresh / before : 0;
    }
    svm->steepness = steepness;
    sums reached = run_pass(svm, advance, search_line(svm, momentum));
    svm->length = reached.first;
    svm->overlap = reached.second;
    float excess = 0;
    for (size_t l = 0; l < svm->width; l++)
        excess += steepness.lane[l] - tolerance * tolerance * svm->length.lane[l];
    return excess > 0;
}

tg_status tg_svm_init(tg_svm *svm, const tg_design *design, size_t width, int threads,
                      tg_error *error) {
    *svm = (tg_svm){design, width, threads};
    size_t numbers = row_count(svm) * TG_MOST_LANES;
    float **vectors[] = {&svm->target,     &svm->alpha,     &svm->scores,     &svm->gradient,
                         &svm->k_gradient, &svm->direction, &svm->k_direction};
    float *next = tg_allocate_lines(numbers, TG_COUNT(vectors) * sizeof(float));
    if (!next)
        return tg_out_of_memory(error);
    for (size_t v = 0; v < TG_COUNT(vectors); v++, next += numbers)
        *vectors[v] = next;
    memset(svm->target + numbers - TG_MOST_LANES, 0, TG_MOST_LANES * sizeof(float));
    TG_CHECK(TG_NEW(svm->gains.gain, design->features, error));
    TG_CHECK(TG_NEW(svm->gains.lone, numbers / width, error));
    TG_CHECK(tg_lanes_new(numbers / width, width, &svm->by_text, error));
    return tg_weights_new(design, width, &svm->scratch, error);
}

void tg_svm_free(tg_svm *svm) {
    free(svm->target); /* the start of the one allocation */
    free(svm->gains.gain);
    free(svm->gains.lone);
    free(svm->by_text.numbers);
    tg_weights_free(&svm->scratch);
    *svm = (tg_svm){0};
}
