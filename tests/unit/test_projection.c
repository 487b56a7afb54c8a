/* Each stage of t-SNE against its definition, computed plainly over all pairs. */
#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "eval/projection/affinities.h"
#include "eval/projection/tsne.h"
#include "support/check.h"

enum { COUNT = 333, WIDTH = 70, CLUSTERS = 3 };

static float vectors[COUNT][WIDTH];
static tg_components components[COUNT];
static double dense[COUNT][COUNT]; /* the affinities */

/* Point i is in cluster i % CLUSTERS. Only the first `rank` coordinates vary. */
static void draw_clusters(size_t rank) {
    tg_random random = {7};
    for (size_t i = 0; i < COUNT; i++)
        for (size_t j = 0; j < WIDTH; j++)
            vectors[i][j] = j < rank ? tg_random_normal(&random) + 12 * (j == i % CLUSTERS) : 100;
}

static double squared_distance(const float *a, const float *b, size_t width) {
    double sum = 0;
    for (size_t j = 0; j < width; j++)
        sum += ((double)a[j] - b[j]) * ((double)a[j] - b[j]);
    return sum;
}

static double component_distance(size_t i, size_t j) {
    return squared_distance(components[i].at, components[j].at, TG_COMPONENTS);
}

static tg_csr find_affinities(double perplexity) {
    tg_csr p;
    draw_clusters(20);
    assert_ok(tg_principal_components(*vectors, COUNT, WIDTH, 1, 1, components, &test_error));
    assert_ok(tg_affinities(components, COUNT, perplexity, 2, &p, &test_error));
    memset(dense, 0, sizeof dense);
    for (size_t i = 0; i < COUNT; i++)
        for (size_t e = p.start[i]; e < p.start[i + 1]; e++)
            dense[i][p.column[e]] = p.value[e];
    return p;
}

static void test_components_keep_distances_and_lead_with_the_clusters(void **state) {
    (void)state;
    draw_clusters(40);
    assert_ok(tg_principal_components(*vectors, COUNT, WIDTH, 1, 2, components, &test_error));
    double scale = component_distance(0, 1) / squared_distance(vectors[0], vectors[1], WIDTH);
    for (size_t i = 1; i < COUNT; i++) {
        double distance = scale * squared_distance(vectors[0], vectors[i], WIDTH);
        assert_near(component_distance(0, i) / distance, 1, 1e-4);
        double in_plane = squared_distance(components[0].at, components[i].at, 2) / scale;
        assert_int_equal(in_plane > 100, i % CLUSTERS != 0);
    }
}

/* p(. | i) over the `neighbors` nearest, found by counting who is nearer. */
static void conditional_row(size_t i, size_t neighbors, double perplexity, double *row) {
    double distance[COUNT], kept[COUNT], low = 0, high = 1e4;
    for (size_t j = 0; j < COUNT; j++)
        distance[j] = component_distance(i, j);
    for (size_t j = 0; j < COUNT; j++) {
        size_t nearer = 0;
        for (size_t k = 0; k < COUNT; k++)
            nearer += distance[k] < distance[j];
        kept[j] = j != i && nearer <= neighbors;
    }
    for (int step = 0; step < 40; step++) {
        double sharpness = (low + high) / 2, total = 0, entropy = 0;
        for (size_t j = 0; j < COUNT; j++)
            total += row[j] = kept[j] ? exp(-sharpness * distance[j]) : 0;
        for (size_t j = 0; j < COUNT; j++)
            if (row[j] > 0 && (row[j] /= total) > 0)
                entropy -= row[j] * log(row[j]);
        *(exp(entropy) > perplexity ? &low : &high) = sharpness;
    }
}

static void test_affinities_match_their_definition(void **state) {
    (void)state;
    static double conditional[COUNT][COUNT];
    tg_csr p = find_affinities(10);
    for (size_t i = 0; i < COUNT; i++)
        conditional_row(i, 30, 10, conditional[i]);
    for (size_t i = 0; i < COUNT; i++)
        for (size_t j = 0; j < COUNT; j++)
            assert_near(2 * COUNT * dense[i][j], conditional[i][j] + conditional[j][i], 1e-4);
    tg_csr_free(&p);
}

static double kernel(const tg_point *points, size_t i, size_t j) {
    double dx = (double)points[i].x - points[j].x, dy = (double)points[i].y - points[j].y;
    return i == j ? 0 : 1 / (1 + dx * dx + dy * dy);
}

static double kernel_sum(const tg_point *points) {
    double sum = 0;
    for (size_t i = 0; i < COUNT; i++)
        for (size_t j = 0; j < COUNT; j++)
            sum += kernel(points, i, j);
    return sum;
}

static double divergence(const tg_point *points) {
    double sum = kernel_sum(points), kl = 0;
    for (size_t i = 0; i < COUNT; i++)
        for (size_t j = 0; j < COUNT; j++)
            if (dense[i][j] > 0)
                kl += dense[i][j] * log(dense[i][j] * sum / kernel(points, i, j));
    return kl;
}

/* The distance from the exact gradient, over that one's length. */
static double gradient_error(const tg_point *points, double exaggeration, const tg_point *found) {
    double sum = kernel_sum(points), error = 0, length = 0;
    for (size_t i = 0; i < COUNT; i++) {
        double x = 0, y = 0;
        for (size_t j = 0; j < COUNT; j++) {
            double w = kernel(points, i, j), force = (exaggeration * dense[i][j] - w / sum) * w;
            x += force * (points[i].x - points[j].x);
            y += force * (points[i].y - points[j].y);
        }
        error += pow(found[i].x - x, 2) + pow(found[i].y - y, 2);
        length += x * x + y * y;
    }
    return sqrt(error / length);
}

static void scatter(tg_point *points, double spread, tg_random *random) {
    for (size_t i = 0; i < COUNT; i++)
        points[i] =
            (tg_point){spread * tg_random_normal(random), spread * tg_random_normal(random)};
}

static void test_the_gradient_is_the_exact_one(void **state) {
    (void)state;
    tg_csr p = find_affinities(30);
    tg_point points[COUNT], gradient[COUNT];
    tg_point_tree tree = {0};
    tg_random random = {3};
    assert_ok(tg_point_tree_new(COUNT, &tree, &test_error));
    static const double spreads[] = {1e-4, 30, 3};
    for (size_t s = 0; s < TG_COUNT(spreads); s++) {
        scatter(points, spreads[s], &random);
        tg_point_tree_arrange(&tree, points);
        tg_tsne_gradient(&p, 12, &tree, 0, points, 1, gradient);
        assert_near(gradient_error(points, 12, gradient), 0, 1e-5);
        tg_tsne_gradient(&p, 1, &tree, 0.5F, points, 2, gradient);
        assert_near(gradient_error(points, 1, gradient), 0, 0.02);
    }

    scatter(points, 3, &random); /* the tree is now out of date */
    tg_tsne_gradient(&p, 1, &tree, 0.5F, points, 1, gradient);
    assert_near(gradient_error(points, 1, gradient), 0, 0.02);
    points[5].x += 0.01F;
    double above = divergence(points);
    points[5].x -= 0.02F;
    assert_near((above - divergence(points)) / 0.02 / (4 * gradient[5].x), 1, 0.05);
    tg_point_tree_free(&tree);
    tg_csr_free(&p);
}

static void test_a_map_keeps_clusters_apart(void **state) {
    (void)state;
    tg_csr p = find_affinities(30);
    tg_point points[COUNT];
    assert_ok(tg_map_vectors(*vectors, COUNT, WIDTH, NULL, NULL, points, &test_error));
    for (size_t i = 0; i < COUNT; i++) {
        size_t nearest = i;
        for (size_t j = 0; j < COUNT; j++)
            nearest = kernel(points, i, j) > kernel(points, i, nearest) ? j : nearest;
        assert_int_equal(nearest % CLUSTERS, i % CLUSTERS);
    }
    assert_true(divergence(points) < 0.9);
    tg_csr_free(&p);
}

static void test_few_equal_or_huge_vectors_give_finite_points(void **state) {
    (void)state;
    float values[40] = {0};
    tg_point points[TG_COUNT(values)];
    for (size_t count = 0; count <= TG_COUNT(values); count += count < 4 ? 1 : 36) {
        for (int huge = 0; huge < 2; huge++) {
            values[0] = huge ? 3e38F : 0;
            assert_ok(tg_map_vectors(values, count, 1, NULL, NULL, points, &test_error));
            for (size_t i = 0; i < count; i++)
                assert_true(isfinite(points[i].x) && isfinite(points[i].y));
        }
    }
    values[5] = NAN;
    assert_fails(tg_map_vectors(values, 10, 2, NULL, NULL, points, &test_error), TG_ERROR_ARGUMENT,
                 "vector 3 is not finite");
    assert_fails(tg_map_vectors(values, 100001, 0, NULL, NULL, points, &test_error),
                 TG_ERROR_ARGUMENT, "at most 100000");
}

static void test_a_sample_is_spread_over_the_input(void **state) {
    (void)state;
    static size_t chosen[30000];
    assert_int_equal(tg_map_sample(50, NULL, chosen), 50);
    assert_int_equal(chosen[49], 49);
    assert_int_equal(tg_map_sample(TG_COUNT(chosen), NULL, chosen), 12000);
    for (size_t i = 1; i < 12000; i++)
        assert_true(chosen[i - 1] < chosen[i]);
    assert_near((double)chosen[6000], 15000, 500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_components_keep_distances_and_lead_with_the_clusters),
        cmocka_unit_test(test_affinities_match_their_definition),
        cmocka_unit_test(test_the_gradient_is_the_exact_one),
        cmocka_unit_test(test_a_map_keeps_clusters_apart),
        cmocka_unit_test(test_few_equal_or_huge_vectors_give_finite_points),
        cmocka_unit_test(test_a_sample_is_spread_over_the_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
