/* Neighbours are exact. At the sizes that a map can show, comparing every pair in blocks that fit
 * the cache takes less time than an approximate index takes to build. */
#include "eval/projection/affinities.h"

#include <math.h>
#include <omp.h>

#include "base/memory.h"
#include "eval/projection/keyed.h"

/* A block of points is transposed, so that one sum of rows gives a product with each of them. */
enum { BLOCK = TG_COMPONENTS, WIDTH_SEARCH_STEPS = 100 };

static const double ENTROPY_TOLERANCE = 1e-5;
static const float NEGLIGIBLE = 1e-12F; /* a pair less likely than this is left out */

typedef struct {
    const tg_components *points;
    size_t count, neighbors;
    double perplexity;
    tg_components *transposed; /* [blocks, TG_COMPONENTS]: one coordinate of a block's points */
    float *half_squares;       /* [count]: |point|^2 / 2 */
} search;

/* The nearest points so far. When it has twice as many as are wanted, it drops the farther half. */
typedef struct {
    tg_keyed *items;
    size_t size;
    float limit;
} shortlist;

static void trim(shortlist *list, size_t wanted) {
    tg_select_rank(list->items, list->size, wanted - 1);
    list->size = wanted;
    list->limit = list->items[wanted - 1].key;
}

/* For a fixed a, |a - b|^2 grows with |b|^2 / 2 - a.b. */
static void scan_block(const search *s, size_t query, size_t first, shortlist *list) {
    tg_components products;
    tg_weigh_components(s->points[query].at, 1, s->transposed + first, TG_COMPONENTS, &products);
    size_t end = TG_MIN(first + BLOCK, s->count);
    for (size_t other = first; other < end; other++) {
        float key = s->half_squares[other] - products.at[other - first];
        if (key >= list->limit || other == query)
            continue;
        list->items[list->size++] = (tg_keyed){key, (int32_t)other};
        if (list->size == 2 * s->neighbors)
            trim(list, s->neighbors);
    }
}

static float squared_distance(const tg_components *a, const tg_components *b) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t c = 0; c < TG_COMPONENTS; c++)
        sum += (a->at[c] - b->at[c]) * (a->at[c] - b->at[c]);
    return sum;
}

/* Fills p[count] with the softmax of -sharpness x key, and gives its entropy. One key is 0. */
static double gaussian(const tg_keyed *near, size_t count, double sharpness, float *p) {
    double total = 0, energy = 0;
    for (size_t n = 0; n < count; n++) {
        p[n] = expf((float)(-sharpness * near[n].key));
        total += p[n];
        energy += (double)p[n] * near[n].key;
    }
    for (size_t n = 0; n < count; n++)
        p[n] = (float)(p[n] / total);
    return log(total) + sharpness * energy / total;
}

/* Fills a row of p(j | i), by bisection on the Gaussian's sharpness. */
static void weigh_neighbors(const search *s, size_t query, tg_keyed *near, tg_csr *conditional) {
    size_t count = s->neighbors, first = query * count;
    float nearest = INFINITY, farthest = 0;
    for (size_t n = 0; n < count; n++) {
        conditional->column[first + n] = near[n].id;
        near[n].key = squared_distance(&s->points[query], &s->points[near[n].id]);
        nearest = TG_MIN(nearest, near[n].key);
        farthest = TG_MAX(farthest, near[n].key);
    }
    for (size_t n = 0; n < count; n++)
        near[n].key = farthest > nearest ? (near[n].key - nearest) / (farthest - nearest) : 0;
    double low = 0, high = INFINITY, sharpness = 4, target = log(s->perplexity);
    for (int step = 0; step < WIDTH_SEARCH_STEPS; step++) {
        double excess = gaussian(near, count, sharpness, conditional->value + first) - target;
        if (fabs(excess) < ENTROPY_TOLERANCE)
            break;
        *(excess > 0 ? &low : &high) = sharpness;
        sharpness = isinf(high) ? 2 * sharpness : (low + high) / 2;
    }
}

/* The rows of the block of points from `first`. `room` is [BLOCK, 2 x neighbors]. */
static void search_block(const search *s, size_t first, tg_keyed *room, tg_csr *conditional) {
    size_t queries = TG_MIN(BLOCK, s->count - first);
    shortlist lists[BLOCK];
    for (size_t q = 0; q < queries; q++)
        lists[q] = (shortlist){room + q * 2 * s->neighbors, 0, INFINITY};
    /* Starting at home keeps the many copies of one text from all choosing the same few. */
    size_t padded = TG_ROUND_UP(s->count, BLOCK);
    for (size_t offset = 0; offset < padded; offset += BLOCK)
        for (size_t q = 0; q < queries; q++)
            scan_block(s, first + q, (first + offset) % padded, &lists[q]);
    for (size_t q = 0; q < queries; q++) {
        trim(&lists[q], s->neighbors);
        weigh_neighbors(s, first + q, lists[q].items, conditional);
    }
}

static tg_status conditional_probabilities(search *s, int threads, tg_csr *out, tg_error *error) {
    tg_status status;
    size_t count = s->count, room_size = BLOCK * 2 * s->neighbors;
    tg_keyed *room = NULL;
    TG_TRY(TG_NEW(s->transposed, TG_ROUND_UP(count, BLOCK), error));
    TG_TRY(TG_NEW(s->half_squares, count, error));
    TG_TRY(TG_NEW(room, (size_t)threads * room_size, error));
    TG_TRY(tg_csr_new(count, count, count * s->neighbors, out, error));
    for (size_t i = 0; i < count; i++) {
        for (size_t c = 0; c < TG_COMPONENTS; c++)
            s->transposed[i - i % BLOCK + c].at[i % BLOCK] = s->points[i].at[c];
        s->half_squares[i] = squared_distance(&s->points[i], &(tg_components){{0}}) / 2;
        out->start[i + 1] = (i + 1) * s->neighbors;
    }
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (size_t first = 0; first < count; first += BLOCK)
        search_block(s, first, room + (size_t)omp_get_thread_num() * room_size, out);
done:
    free(s->transposed);
    free(s->half_squares);
    free(room);
    return status;
}

/* out = scale x (a + b), where every row has ascending columns. */
static void add_sorted(const tg_csr *a, const tg_csr *b, float scale, tg_csr *out) {
    for (size_t r = 0; r < a->rows; r++) {
        tg_csr_begin_row(out, r);
        for (size_t i = a->start[r], j = b->start[r]; i < a->start[r + 1] || j < b->start[r + 1];) {
            int32_t in_a = i < a->start[r + 1] ? a->column[i] : INT32_MAX;
            int32_t in_b = j < b->start[r + 1] ? b->column[j] : INT32_MAX;
            float sum = (in_a <= in_b ? a->value[i++] : 0) + (in_b <= in_a ? b->value[j++] : 0);
            if (sum > NEGLIGIBLE)
                tg_csr_append(out, r, (size_t)TG_MIN(in_a, in_b), scale * sum);
        }
    }
}

tg_status tg_affinities(const tg_components *points, size_t count, double perplexity, int threads,
                        tg_csr *out, tg_error *error) {
    tg_status status;
    search s = {points, count, TG_MIN((size_t)(3 * perplexity), count - 1)};
    s.perplexity = fmax(1, fmin(perplexity, (double)(count - 1) / 3));
    tg_csr conditional = {0}, transposed = {0};
    TG_TRY(conditional_probabilities(&s, threads, &conditional, error));
    TG_TRY(tg_csr_transpose(&conditional, &transposed, error));
    tg_csr_free(&conditional);
    TG_TRY(tg_csr_transpose(&transposed, &conditional, error)); /* now with sorted rows */
    TG_TRY(tg_csr_new(count, count, 2 * tg_csr_entries(&conditional), out, error));
    add_sorted(&conditional, &transposed, 0.5F / (float)count, out);
done:
    tg_csr_free(&conditional);
    tg_csr_free(&transposed);
    return status;
}
