/* The operands of 8-bit products. A line is a row of the left operand or a column of the right, and
 * has its own scale. A 32-bit cell holds four of its bytes, adjacent along the summed dimension. */
#pragma once

#include "kernel/simd/vector.h"

/* A tile of the product spans this many panels of the right operand. */
enum { TILE_PANELS = 3, TILE_LINES = TILE_PANELS * LANES };

/* A panel is LANES lines: a vector of their scales, one of their offsets, then `depth` vectors of
 * cells. On the left, bytes are unsigned and x = scale * (byte - offset). On the right they are
 * signed, x = scale * byte, and the offset is the sum of the line's bytes. */
enum { SCALES, OFFSETS, PANEL_HEAD };

/* Cells in a line of `length` values. Rows are packed a whole vector of cells at a time. */
INLINE size_t padded_depth(size_t length) {
    return TG_ROUND_UP(TG_CEIL_DIV(length, 4), LANES);
}

INLINE size_t panel_vectors(size_t length) {
    return PANEL_HEAD + padded_depth(length);
}

INLINE size_t panel_count(size_t lines) {
    return TG_CEIL_DIV(lines, TILE_LINES) * TILE_PANELS;
}

/* A matrix whose columns are to be multiplied by `factors`, if it has them. */
typedef struct {
    tg_matrix matrix;
    const float *factors;
} operand;

/* Each fills `count` panels from `first`. Lines that `x` lacks are zero. */
typedef void packer(vec *panels, operand x, size_t first, size_t count);
packer PER_ISA(tg_pack_left_rows), PER_ISA(tg_pack_left_columns);
packer PER_ISA(tg_pack_right_rows), PER_ISA(tg_pack_right_columns);
