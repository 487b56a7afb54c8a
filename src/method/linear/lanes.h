/* Sparse products for several classes side by side. They wait on memory, not on arithmetic, so the
 * dense operands are kept in bf16, which puts 32 classes in a cache line; the sums are in f32. */
#pragma once

#include "base/dtype.h"
#include "base/vectorized.h"
#include "tensor/csr.h"

enum { TG_FEWEST_LANES = 8, TG_MOST_LANES = 32 };

/* Rows of bf16 numbers, one for each class of a block. */
typedef struct {
    size_t width; /* 8, 16 or 32 */
    uint16_t *numbers;
} tg_lanes;

/* Two neighbouring lanes. Reading them so needs no shuffling of vectors. */
typedef uint32_t __attribute__((may_alias)) tg_twin;

static inline float tg_first_lane(tg_twin both) {
    return tg_float_of(both << 16);
}

static inline float tg_second_lane(tg_twin both) {
    return tg_float_of(both & 0xffff0000U);
}

/* The width of the blocks in which this many classes are solved. */
size_t tg_lane_width(size_t classes);

/* The rows are not zeroed. Free `numbers`. */
TG_MUST_USE tg_status tg_lanes_new(size_t rows, size_t width, tg_lanes *out, tg_error *error);

/* The rows from `row` on. */
static inline tg_lanes tg_lanes_from(tg_lanes lanes, size_t row) {
    return (tg_lanes){lanes.width, lanes.numbers + row * lanes.width};
}

/* Rounds numbers[rows, width] into `out`. */
void tg_lanes_round(const float *numbers, size_t rows, tg_lanes out, int threads);

/* out[r] = gain[r] x the sum over row r of value x in[column]. If `gain` or the matrix's values are
 * NULL they count as 1. */
void tg_lanes_multiply(const tg_csr *matrix, tg_lanes in, const float *gain, tg_lanes out,
                       int threads);
/* The same for in[columns, width] in f32, whose terms may cancel too nearly to be rounded first. */
void tg_lanes_multiply_floats(const tg_csr *matrix, const float *in, const float *gain,
                              tg_lanes out, int threads);
