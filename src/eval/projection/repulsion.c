/* The points of a leaf walk the tree together, one in each vector lane. */
#include "eval/projection/repulsion.h"

#include <math.h>

#include "base/memory.h"
#include "base/vectorized.h"

enum { LEAF = 16, CELLS_AT_ONCE = 32 };

typedef struct {
    tg_point low, high;
} box;

/* Cells lie in depth-first order: a cell's first child follows it, and a subtree is a run. */
typedef struct tg_cell {
    box bounds;
    tg_point centroid;
    float squared_diagonal;
    uint32_t first, count; /* its points in the tree's order */
    uint32_t after;        /* the first cell past its subtree */
} cell;

static const box NOWHERE = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};

static box join(box a, box b) {
    return (box){{TG_MIN(a.low.x, b.low.x), TG_MIN(a.low.y, b.low.y)},
                 {TG_MAX(a.high.x, b.high.x), TG_MAX(a.high.y, b.high.y)}};
}

tg_status tg_point_tree_new(size_t count, tg_point_tree *out, tg_error *error) {
    out->count = count;
    out->leaves = TG_CEIL_DIV(count, LEAF);
    TG_CHECK(TG_NEW(out->order, count, error));
    TG_CHECK(TG_NEW(out->placed, count, error));
    TG_CHECK(TG_NEW(out->cells, 2 * out->leaves - 1, error));
    TG_CHECK(TG_NEW(out->leaf_sums, out->leaves, error));
    for (size_t i = 0; i < count; i++)
        out->order[i].id = (int32_t)i;
    return TG_OK;
}

void tg_point_tree_free(tg_point_tree *tree) {
    free(tree->order);
    free(tree->placed);
    free(tree->cells);
    free(tree->leaf_sums);
}

/* Halves the points across their longer side, at a whole number of leaves. */
static void split(tg_point_tree *tree, const tg_point *points, uint32_t at, uint32_t first,
                  uint32_t count) {
    uint32_t leaves = TG_CEIL_DIV(count, LEAF);
    tree->cells[at] = (cell){.first = first, .count = count, .after = at + 2 * leaves - 1};
    if (leaves == 1)
        return;
    tg_keyed *items = tree->order + first;
    box bounds = NOWHERE;
    for (size_t i = 0; i < count; i++)
        bounds = join(bounds, (box){points[items[i].id], points[items[i].id]});
    bool wide = bounds.high.x - bounds.low.x > bounds.high.y - bounds.low.y;
    for (size_t i = 0; i < count; i++)
        items[i].key = wide ? points[items[i].id].x : points[items[i].id].y;
    uint32_t half = leaves / 2 * LEAF;
    tg_select_rank(items, count, half);
    split(tree, points, at + 1, first, half);
    split(tree, points, tree->cells[at + 1].after, first + half, count - half);
}

void tg_point_tree_arrange(tg_point_tree *tree, const tg_point *points) {
    split(tree, points, 0, 0, (uint32_t)tree->count);
}

static void measure_leaf(tg_point_tree *tree, const tg_point *points, cell *leaf) {
    tg_point sum = {0, 0};
    leaf->bounds = NOWHERE;
    for (size_t i = leaf->first; i < leaf->first + leaf->count; i++) {
        tg_point point = tree->placed[i] = points[tree->order[i].id];
        leaf->bounds = join(leaf->bounds, (box){point, point});
        sum = (tg_point){sum.x + point.x, sum.y + point.y};
    }
    leaf->centroid = (tg_point){sum.x / (float)leaf->count, sum.y / (float)leaf->count};
}

static void measure_parent(cell *parent, const cell *a, const cell *b) {
    float share = (float)b->count / (float)parent->count;
    parent->bounds = join(a->bounds, b->bounds);
    parent->centroid = (tg_point){a->centroid.x + share * (b->centroid.x - a->centroid.x),
                                  a->centroid.y + share * (b->centroid.y - a->centroid.y)};
}

static void measure_cells(tg_point_tree *tree, const tg_point *points) {
    for (cell *c = tree->cells + 2 * tree->leaves - 1; c-- > tree->cells;) {
        if (c->count <= LEAF)
            measure_leaf(tree, points, c);
        else
            measure_parent(c, c + 1, &tree->cells[c[1].after]);
        float width = c->bounds.high.x - c->bounds.low.x;
        float height = c->bounds.high.y - c->bounds.low.y;
        c->squared_diagonal = width * width + height * height;
    }
}

/* Distance is measured as w measures it, with 1 added: w is flat at short range. */
static inline bool is_far(const cell *source, box targets, float angle) {
    tg_point at = source->centroid;
    float dx = at.x - TG_MIN(TG_MAX(at.x, targets.low.x), targets.high.x);
    float dy = at.y - TG_MIN(TG_MAX(at.y, targets.low.y), targets.high.y);
    return source->squared_diagonal < angle * angle * (1 + dx * dx + dy * dy);
}

typedef struct {
    float x[LEAF], y[LEAF];
    float push_x[LEAF], push_y[LEAF], sum[LEAF];
} lanes;

static inline void feel(lanes *targets, tg_point source, float mass) {
    for (size_t i = 0; i < LEAF; i++) {
        float dx = targets->x[i] - source.x, dy = targets->y[i] - source.y;
        float w = 1 / (1 + dx * dx + dy * dy), total = mass * w;
        targets->sum[i] += total;
        targets->push_x[i] += total * w * dx;
        targets->push_y[i] += total * w * dy;
    }
}

/* Returns the leaf's share of the sum of w. */
TG_VECTORIZED static double repel_leaf(const tg_point_tree *tree, const cell *leaf, float angle,
                                       tg_point *push) {
    lanes targets = {{0}};
    for (size_t i = 0; i < leaf->count; i++) {
        targets.x[i] = tree->placed[leaf->first + i].x;
        targets.y[i] = tree->placed[leaf->first + i].y;
    }
    for (size_t at = 0; at < tree->cells->after;) {
        const cell *source = &tree->cells[at];
        if (is_far(source, leaf->bounds, angle)) {
            feel(&targets, source->centroid, (float)source->count);
            at = source->after;
            continue;
        }
        if (source->count <= LEAF)
            for (size_t i = 0; i < source->count; i++)
                feel(&targets, tree->placed[source->first + i], 1);
        at++;
    }
    double sum = 0;
    for (size_t i = 0; i < leaf->count; i++) {
        push[tree->order[leaf->first + i].id] = (tg_point){targets.push_x[i], targets.push_y[i]};
        sum += targets.sum[i] - 1; /* each point has met itself */
    }
    return sum;
}

double tg_repel(tg_point_tree *tree, const tg_point *points, float angle, int threads,
                tg_point *push) {
    measure_cells(tree, points);
#pragma omp parallel for num_threads(threads) schedule(dynamic, CELLS_AT_ONCE)
    for (size_t at = 0; at < tree->cells->after; at++) {
        const cell *c = &tree->cells[at];
        if (c->count <= LEAF)
            tree->leaf_sums[c->first / LEAF] = repel_leaf(tree, c, angle, push);
    }
    double sum = 0;
    for (size_t leaf = 0; leaf < tree->leaves; leaf++)
        sum += tree->leaf_sums[leaf];
    return sum;
}
